//! The Python dictionary literal in an npy header.
//!
//! Nothing that is accepted nests, so the parser has no recursion and needs no depth limit.

use super::{ByteOrder, Fault, Unsupported, descr};
use crate::{DType, ShapeError, shape::MAX_RANK};

type Dims = heapless::Vec<i64, MAX_RANK>;

pub(super) struct Dictionary {
    pub dtype: DType,
    pub byte_order: ByteOrder,
    pub fortran_order: bool,
    pub dims: Dims,
}

impl Dictionary {
    /// Parses `text`, which ends at byte `end` of its image.
    pub fn parse(text: &[u8], end: usize) -> Result<Self, Fault> {
        let mut cursor = Cursor { rest: text, end };
        let (mut descr, mut fortran_order, mut dims) = (None, None, None);
        cursor.expect("{")?;
        cursor.list("}", |cursor| {
            let unknown = cursor.fault("'descr', 'fortran_order' or 'shape', each once");
            let key = cursor.string()?;
            cursor.expect(":")?;
            match key {
                b"descr" if descr.is_none() => descr = Some(cursor.descr()?),
                b"fortran_order" if fortran_order.is_none() => fortran_order = Some(cursor.bool()?),
                b"shape" if dims.is_none() => dims = Some(cursor.dims()?),
                _ => return Err(unknown),
            }
            Ok(())
        })?;
        let (dtype, byte_order) = descr.ok_or(cursor.fault("the key 'descr'"))?;
        let fortran_order = fortran_order.ok_or(cursor.fault("the key 'fortran_order'"))?;
        let dims = dims.ok_or(cursor.fault("the key 'shape'"))?;
        if !cursor.rest.trim_ascii().is_empty() {
            return Err(cursor.fault("only spaces after the dictionary"));
        }
        Ok(Self { dtype, byte_order, fortran_order, dims })
    }
}

struct Cursor<'a> {
    rest: &'a [u8],
    end: usize,
}

impl<'a> Cursor<'a> {
    /// A complaint about the next token.
    fn fault(&self, expected: &'static str) -> Fault {
        Fault::Syntax { offset: self.end - self.rest.trim_ascii_start().len(), expected }
    }

    /// Steps over `token` if it comes next.
    fn eat(&mut self, token: &str) -> bool {
        let after = self.rest.trim_ascii_start().strip_prefix(token.as_bytes());
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn expect(&mut self, token: &'static str) -> Result<(), Fault> {
        if self.eat(token) { Ok(()) } else { Err(self.fault(token)) }
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let len = self.rest.iter().take_while(|&&byte| wanted(byte)).count();
        self.rest.split_off(..len).unwrap_or_default()
    }

    /// Items up to `close`, with commas between them and perhaps after the last.
    fn list(
        &mut self,
        close: &'static str,
        mut item: impl FnMut(&mut Self) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        while !self.eat(close) {
            item(self)?;
            if !self.eat(",") {
                return self.expect(close);
            }
        }
        Ok(())
    }

    fn string(&mut self) -> Result<&'a [u8], Fault> {
        let unquoted = self.fault("a quoted string");
        // Python 2 marks unicode strings.
        self.eat("u");
        let quote = ["'", "\""].into_iter().find(|quote| self.eat(quote)).ok_or(unquoted)?;
        let text = self.take_while(|byte| [byte] != quote.as_bytes());
        self.expect(quote).map(|()| text)
    }

    fn bool(&mut self) -> Result<bool, Fault> {
        let value = self.eat("True");
        if value || self.eat("False") { Ok(value) } else { Err(self.fault("True or False")) }
    }

    fn descr(&mut self) -> Result<(DType, ByteOrder), Fault> {
        if ["[", "(", "{"].into_iter().any(|open| self.eat(open)) {
            return Err(Fault::Unsupported(Unsupported::Structured));
        }
        let unknown = self.fault("a NumPy type such as '<f4'");
        descr::parse(self.string()?).ok_or(unknown)?.map_err(Fault::Unsupported)
    }

    fn dims(&mut self) -> Result<Dims, Fault> {
        let (mut dims, mut rank) = (Dims::new(), 0);
        self.expect("(")?;
        self.list(")", |cursor| {
            // Axes that do not fit are still counted, for the message.
            let _ = dims.push(cursor.integer()?);
            rank += 1;
            Ok(())
        })?;
        if rank > MAX_RANK {
            return Err(Fault::Shape(ShapeError::RankTooLarge { rank, max: MAX_RANK }));
        }
        Ok(dims)
    }

    fn integer(&mut self) -> Result<i64, Fault> {
        let not_integer = self.fault("an integer below 2^63");
        self.rest = self.rest.trim_ascii_start();
        // Python 2 reads such a number as octal, and `(1,024)` may have been meant as one number.
        if let [b'0', b'0'..=b'9', ..] | [b'-', b'0', ..] = self.rest {
            return Err(self.fault("a dim without a leading zero"));
        }
        let digits = self.take_while(|byte| byte.is_ascii_digit() || byte == b'-');
        // Python 2 marks long integers.
        self.eat("L");
        str::from_utf8(digits).ok().and_then(|digits| digits.parse().ok()).ok_or(not_integer)
    }
}
