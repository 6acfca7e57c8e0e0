//! Finds imports without evaluating anything: the language allows only a string literal after the keyword.

use rsjsonnet_lang::arena::Arena;
use rsjsonnet_lang::interner::StrInterner;
use rsjsonnet_lang::lexer::Lexer;
use rsjsonnet_lang::span::SpanManager;
use rsjsonnet_lang::token::{STokenKind, TokenKind};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Import {
    pub path: String,
    /// False for `importstr` and `importbin`, whose files import nothing in turn.
    pub is_code: bool,
}

/// Every import that evaluating `source` could reach. The lexer takes linear time and does not recurse, so this needs
/// no worker.
pub fn imports(source: &[u8]) -> Vec<Import> {
    let (arena, token_arena, mut spans) = (Arena::new(), Arena::new(), SpanManager::new());
    let interner = StrInterner::new();
    let (context, _) = spans.insert_source_context(source.len());
    let mut lexer = Lexer::new(&arena, &token_arena, &interner, &mut spans, context, source);
    let (mut found, mut awaited) = (Vec::new(), None);
    // A source with a lexical error is never evaluated, so what follows the error does not matter.
    while let Ok(token) = lexer.next_token() {
        awaited = match (token.kind, awaited) {
            (TokenKind::EndOfFile, _) => break,
            (TokenKind::Whitespace | TokenKind::Comment | TokenKind::Simple(STokenKind::LeftParen), _) => awaited,
            (TokenKind::Simple(STokenKind::Import), _) => Some(true),
            (TokenKind::Simple(STokenKind::Importstr | STokenKind::Importbin), _) => Some(false),
            (TokenKind::String(path), Some(is_code)) => {
                found.push(Import { path: path.to_owned(), is_code });
                None
            }
            _ => None,
        };
    }
    found.sort();
    found.dedup();
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn imports_are_found_in_code_but_not_in_comments_or_strings() {
        let source = r#"
            // import "comment"
            local a = import /* why */ 'a', text = "import 'string'", block = |||
              import "block"
            |||;
            [a, importstr @"b\c", importbin "\u0064", import "a", if false then import "unused"]
        "#;
        let found: Vec<_> = imports(source.as_bytes()).into_iter().map(|it| (it.path, it.is_code)).collect();
        let expected = [("a", true), (r"b\c", false), ("d", false), ("unused", true)];
        assert_eq!(found, expected.map(|(path, is_code)| (path.to_owned(), is_code)));
    }
}
