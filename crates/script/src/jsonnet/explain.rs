//! The interpreter's errors in words, each with the place that it names.

use rsjsonnet_lang::lexer::LexError;
use rsjsonnet_lang::parser::{ActualToken, ExpectedToken, ParseError};
use rsjsonnet_lang::program::{AnalyzeError, EvalErrorKind, EvalErrorValueType, EvalStackTraceItem, LoadError};
use rsjsonnet_lang::span::SpanId;
use rsjsonnet_lang::token::STokenKind;

pub(super) fn load_error(error: LoadError) -> (SpanId, String) {
    match error {
        LoadError::Lex(error) => lexical_error(error),
        LoadError::Parse(ParseError::Expected { span, expected, instead }) => {
            let expected: Vec<_> = expected.into_iter().map(expected_token).collect();
            (span, format!("expected {}, not {}", expected.join(" or "), actual_token(instead)))
        }
        LoadError::Analyze(error) => static_error(error),
    }
}

fn lexical_error(error: LexError) -> (SpanId, String) {
    use LexError::*;
    match error {
        InvalidChar { span, chr } => (span, format!("unexpected character {chr:?}")),
        InvalidUtf8 { span, .. } => (span, "the text is not UTF-8".into()),
        UnfinishedMultilineComment { span } => (span, "a comment is not closed".into()),
        UnfinishedString { span } => (span, "a string is not closed".into()),
        LeadingZeroInNumber { span }
        | MissingFracDigits { span }
        | MissingExpDigits { span }
        | MissingDigitAfterUnderscore { span }
        | ExpOverflow { span } => (span, "malformed number".into()),
        InvalidEscapeInString { span, .. }
        | IncompleteUnicodeEscape { span }
        | InvalidUtf16EscapeSequence { span, .. } => (span, "malformed escape in a string".into()),
        MissingLineBreakAfterTextBlockStart { span }
        | MissingWhitespaceTextBlockStart { span }
        | InvalidTextBlockTermination { span } => (span, "a text block needs indented lines between two `|||`".into()),
    }
}

fn static_error(error: AnalyzeError) -> (SpanId, String) {
    use AnalyzeError::*;
    match error {
        UnknownVariable { span, name } => (span, format!("unknown variable `{name}`")),
        SelfOutsideObject { self_span } => (self_span, "`self` outside an object".into()),
        SuperOutsideObject { super_span } => (super_span, "`super` outside an object".into()),
        DollarOutsideObject { dollar_span } => (dollar_span, "`$` outside an object".into()),
        RepeatedLocalName { repeated_span, name, .. }
        | RepeatedFieldName { repeated_span, name, .. }
        | RepeatedParamName { repeated_span, name, .. } => (repeated_span, format!("`{name}` is defined twice")),
        PositionalArgAfterNamed { arg_span } => (arg_span, "a positional argument follows a named one".into()),
        TextBlockAsImportPath { span } | ComputedImportPath { span } => {
            (span, "an import takes a string literal; parenthesise the import if more follows".into())
        }
    }
}

pub(super) fn evaluation_error(error: EvalErrorKind) -> (Option<SpanId>, String) {
    use EvalErrorKind::*;
    let mistyped = |span, what: &str, got| (Some(span), format!("{what}, not {}", type_name(got)));
    match error {
        StackOverflow => (None, "the calls nest too deeply; look for endless recursion".into()),
        InfiniteRecursion => (None, "a value depends on itself".into()),
        InvalidIndexedType { span, got_type } => mistyped(span, "an index needs an object, array or string", got_type),
        InvalidSlicedType { span, got_type } => mistyped(span, "a slice needs an array or string", got_type),
        SliceIndexOrStepIsNotNumber { span, got_type }
        | StringIndexIsNotNumber { span, got_type }
        | ArrayIndexIsNotNumber { span, got_type } => mistyped(span, "the index must be a number", got_type),
        ObjectIndexIsNotString { span, got_type } | FieldNameIsNotString { span, got_type } => {
            mistyped(span, "a field name must be a string", got_type)
        }
        ForSpecValueIsNotArray { span, got_type } => mistyped(span, "`for` needs an array", got_type),
        CondIsNotBool { span, got_type } => mistyped(span, "a condition must be a boolean", got_type),
        NumericIndexIsNotValid { span, index } => (Some(span), format!("{index} is not a valid index")),
        NumericIndexOutOfRange { span, index, length } => {
            (Some(span), format!("index {index} is out of range for length {length}"))
        }
        RepeatedFieldName { span, name } => (Some(span), format!("the field {name:?} is defined twice")),
        UnknownObjectField { span, field_name } => (Some(span), format!("the field {field_name:?} does not exist")),
        FieldOfNonObject { span } => (Some(span), "only an object has fields".into()),
        SuperWithoutSuperObject { span } => (Some(span), "`super` in an object that extends none".into()),
        CalleeIsNotFunction { span, got_type } => (span, format!("cannot call {}", type_name(got_type))),
        TooManyCallArgs { span, num_params } => (span, format!("too many arguments: the function takes {num_params}")),
        UnknownCallParam { span, param_name } => (span, format!("the function has no parameter `{param_name}`")),
        RepeatedCallParam { span, param_name } => (span, format!("the argument `{param_name}` is given twice")),
        CallParamNotBound { span, param_name } => (span, format!("the argument `{param_name}` is missing")),
        NativeCallFailed => (None, "there are no native functions".into()),
        InvalidUnaryOpType { span, rhs_type, .. } => {
            (Some(span), format!("the operator does not take {}", type_name(rhs_type)))
        }
        InvalidBinaryOpTypes { span, lhs_type, rhs_type, .. } => {
            (span, format!("the operator does not take {} and {}", type_name(lhs_type), type_name(rhs_type)))
        }
        NumberNotBitwiseSafe { span } => (span, "the number is too large for a bitwise operator".into()),
        NumberOverflow { span } => (span, "the number overflows".into()),
        NumberNan { span } => (span, "the result is not a number".into()),
        DivByZero { span } => (span, "division by zero".into()),
        ShiftByNegative { span } => (span, "shift by a negative amount".into()),
        InvalidStdFuncArgType { func_name, arg_index, expected_types, got_type } => {
            let expected = expected_types.into_iter().map(type_name).collect::<Vec<_>>().join(" or ");
            let (number, got) = (arg_index + 1, type_name(got_type));
            (None, format!("argument {number} of std.{func_name} must be {expected}, not {got}"))
        }
        AssertFailed { span, message } => (Some(span), message.unwrap_or_else(|| "an assertion failed".into())),
        AssertEqualFailed { lhs, rhs } => (None, format!("an assertion failed: {lhs} != {rhs}")),
        ExplicitError { span, message } => (Some(span), message),
        ImportFailed { span, path } => (Some(span), format!("cannot import {path:?}")),
        UnknownExtVar { name } => (None, format!("the external variable {name:?} is not set")),
        ManifestFunction => (None, "a function cannot be output; call it, or hide its field with `::`".into()),
        CompareNullInequality | CompareBooleanInequality | CompareObjectInequality => {
            (None, "only numbers, strings and arrays have an order".into())
        }
        CompareFunctions => (None, "functions cannot be compared".into()),
        CompareDifferentTypesInequality { lhs_type, rhs_type } => {
            (None, format!("cannot compare {} with {}", type_name(lhs_type), type_name(rhs_type)))
        }
        PrimitiveEqualsNonPrimitive { got_type } => {
            (None, format!("std.primitiveEquals does not take {}", type_name(got_type)))
        }
        Other { span, message } => (span, message),
    }
}

pub(super) fn frame(item: &EvalStackTraceItem) -> Option<SpanId> {
    use EvalStackTraceItem::*;
    match *item {
        Expr { span } | Variable { span, .. } | Import { span } => Some(span),
        Call { span, .. } | ArrayItem { span, .. } | ObjectField { span, .. } => span,
        CompareArrayItem { .. } | CompareObjectField { .. } | ManifestArrayItem { .. } | ManifestObjectField { .. } => {
            None
        }
    }
}

fn type_name(value: EvalErrorValueType) -> &'static str {
    match value {
        EvalErrorValueType::Null => "null",
        EvalErrorValueType::Bool => "a boolean",
        EvalErrorValueType::Number => "a number",
        EvalErrorValueType::String => "a string",
        EvalErrorValueType::Array => "an array",
        EvalErrorValueType::Object => "an object",
        EvalErrorValueType::Function => "a function",
    }
}

fn expected_token(token: ExpectedToken) -> String {
    match token {
        ExpectedToken::Simple(token) => spelling(token),
        ExpectedToken::EndOfFile => "the end of the file".into(),
        ExpectedToken::Ident => "a name".into(),
        ExpectedToken::Number => "a number".into(),
        ExpectedToken::String => "a string".into(),
        ExpectedToken::TextBlock => "a text block".into(),
        ExpectedToken::Expr => "an expression".into(),
        ExpectedToken::BinaryOp => "an operator".into(),
    }
}

fn actual_token(token: ActualToken) -> String {
    match token {
        ActualToken::Simple(token) => spelling(token),
        ActualToken::OtherOp(text) | ActualToken::Ident(text) => format!("`{text}`"),
        ActualToken::EndOfFile => "the end of the file".into(),
        ActualToken::Number => "a number".into(),
        ActualToken::String => "a string".into(),
        ActualToken::TextBlock => "a text block".into(),
    }
}

fn spelling(token: STokenKind) -> String {
    use STokenKind::*;
    #[rustfmt::skip]
    let symbols = [
        (Exclam, "!"), (ExclamEq, "!="), (Dollar, "$"), (Percent, "%"), (Amp, "&"), (AmpAmp, "&&"), (LeftParen, "("),
        (RightParen, ")"), (Asterisk, "*"), (Plus, "+"), (PlusColon, "+:"), (PlusColonColon, "+::"),
        (PlusColonColonColon, "+:::"), (Comma, ","), (Minus, "-"), (Dot, "."), (Slash, "/"), (Colon, ":"),
        (ColonColon, "::"), (ColonColonColon, ":::"), (Semicolon, ";"), (Lt, "<"), (LtLt, "<<"), (LtEq, "<="),
        (Eq, "="), (EqEq, "=="), (Gt, ">"), (GtEq, ">="), (GtGt, ">>"), (LeftBracket, "["), (RightBracket, "]"),
        (Hat, "^"), (LeftBrace, "{"), (Pipe, "|"), (PipePipe, "||"), (RightBrace, "}"), (Tilde, "~"), (Self_, "self"),
    ];
    match symbols.into_iter().find(|&(kind, _)| kind == token) {
        Some((_, symbol)) => format!("`{symbol}`"),
        // The other keywords are spelled as they are named.
        None => format!("`{token:?}`").to_lowercase(),
    }
}
