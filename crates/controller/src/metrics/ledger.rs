//! The requests that one Application's syncs have made, in eight bytes for each series.

use headway_cluster::Charge;
use parking_lot::Mutex;

const MAX_LINES: usize = 12;
const MAX_NAMESPACES: usize = 3;
const MAX_SHAPES: usize = 4096;

/// Those of all Applications, which are mostly the same few. They are only ever added to.
static SHAPES: Mutex<Vec<Shape>> = Mutex::new(Vec::new());

struct Shape {
    verb: &'static str,
    resource: Box<str>,
    code: u16,
    is_dry_run: bool,
}

#[derive(Clone, Copy)]
struct Line {
    shape: u16,
    namespace: u8,
    count: u32,
}

#[derive(Clone, Default)]
pub(super) struct Ledger {
    lines: Box<[Line]>,
    /// Each has a slash after it.
    namespaces: Box<str>,
}

impl Shape {
    fn in_namespace<'a>(&'a self, namespace: &'a str) -> Charge<'a> {
        Charge { verb: self.verb, resource: &self.resource, namespace, code: self.code, is_dry_run: self.is_dry_run }
    }
}

fn number_of(charge: &Charge<'_>) -> Option<u16> {
    let mut shapes = SHAPES.lock();
    let known = shapes.iter().position(|shape| shape.in_namespace(charge.namespace) == *charge);
    let number = known.unwrap_or(shapes.len());
    if known.is_none() && number < MAX_SHAPES {
        let Charge { verb, resource, code, is_dry_run, .. } = *charge;
        shapes.push(Shape { verb, resource: resource.into(), code, is_dry_run });
    }
    u16::try_from(number).ok().filter(|_| number < MAX_SHAPES)
}

impl Ledger {
    /// None if there is no room for it.
    pub fn add(&mut self, charge: &Charge<'_>) -> Option<()> {
        let known = self.namespaces.split_terminator('/').position(|namespace| namespace == charge.namespace);
        let place = known.unwrap_or_else(|| self.namespaces.matches('/').count());
        let (shape, namespace) = (number_of(charge)?, u8::try_from(place).ok().filter(|_| place < MAX_NAMESPACES)?);
        if let Some(line) = self.lines.iter_mut().find(|line| line.shape == shape && line.namespace == namespace) {
            line.count = line.count.wrapping_add(1);
            return Some(());
        }
        (self.lines.len() < MAX_LINES).then_some(())?;
        if known.is_none() {
            self.namespaces = format!("{}{}/", self.namespaces, charge.namespace).into();
        }
        self.lines = self.lines.iter().copied().chain([Line { shape, namespace, count: 1 }]).collect();
        Some(())
    }

    pub fn for_each(&self, mut visit: impl FnMut(Charge<'_>, u32)) {
        let shapes = SHAPES.lock();
        for line in &self.lines {
            let namespace = self.namespaces.split_terminator('/').nth(line.namespace.into());
            if let Some((shape, namespace)) = shapes.get(usize::from(line.shape)).zip(namespace) {
                visit(shape.in_namespace(namespace), line.count);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_counts_each_kind_of_request_until_it_is_full() {
        let mut ledger = Ledger::default();
        let mut add = |namespace, code| {
            ledger.add(&Charge { verb: "Patch", resource: "pods", namespace, code, is_dry_run: false }).is_some()
        };
        assert_eq!(["", "a", "a", "b", "c"].map(|namespace| add(namespace, 200)), [true, true, true, true, false]);
        assert_eq!((400..500).filter(|code| add("a", *code)).count(), MAX_LINES - 3);
        assert!(add("b", 200));
        let mut lines = Vec::new();
        ledger.for_each(|charge, count| lines.push(format!("{} {} {count}", charge.namespace, charge.code)));
        assert_eq!(lines[..4], [" 200 1", "a 200 2", "b 200 2", "a 400 1"]);
    }
}
