//! The two fields, and how tantivy is told to index them.

use tantivy::schema::{self, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::tokenizer::{Token, TokenStream, Tokenizer, TokenizerManager};

const ANALYZER: &str = "kernel_prose";

/// Ends each term of an analysed text. No term holds it.
pub(crate) const TERM_END: u8 = b' ';

/// Where in a document to look.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    /// In the subject.
    Subject,
    /// In any run of prose.
    Prose,
    /// In either.
    Both,
}

impl Scope {
    pub(crate) fn fields(self) -> &'static [Field] {
        match self {
            Self::Subject => &[Field::Subject],
            Self::Prose => &[Field::Prose],
            Self::Both => &Field::ALL,
        }
    }
}

/// The numbers are tantivy's field ids, and part of the file format.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Field {
    Subject = 0,
    Prose = 1,
}

impl Field {
    pub(crate) const ALL: [Self; 2] = [Self::Subject, Self::Prose];

    pub(crate) fn id(self) -> schema::Field {
        schema::Field::from_field_id(self as u32)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Subject => "subject",
            Self::Prose => "prose",
        }
    }
}

pub(crate) fn schema() -> Schema {
    let indexing: TextFieldIndexing = TextFieldIndexing::default()
        .set_tokenizer(ANALYZER)
        .set_index_option(IndexRecordOption::WithFreqs);
    let options: TextOptions = TextOptions::default().set_indexing_options(indexing);
    let mut builder = Schema::builder();
    for field in Field::ALL {
        builder.add_text_field(field.name(), options.clone());
    }
    builder.build()
}

pub(crate) fn tokenizers() -> TokenizerManager {
    let tokenizers = TokenizerManager::new();
    tokenizers.register(ANALYZER, Analysed::default());
    tokenizers
}

/// A tokenizer that replays the terms that [`Document`](crate::Document) made. tantivy tokenizes on
/// the writer's single thread, so the analysis is done beforehand.
#[derive(Clone, Default)]
struct Analysed {
    token: Token,
}

impl Tokenizer for Analysed {
    type TokenStream<'a> = Terms<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> Terms<'a> {
        // Positions are not indexed, but tantivy adds to them, and the default would overflow.
        self.token.position = 0;
        Terms { rest: text, token: &mut self.token }
    }
}

struct Terms<'a> {
    rest: &'a str,
    token: &'a mut Token,
}

impl TokenStream for Terms<'_> {
    fn advance(&mut self) -> bool {
        let Some(len) = self.rest.bytes().position(|byte| byte == TERM_END) else { return false };
        self.token.text.clear();
        self.token.text.push_str(&self.rest[..len]);
        self.rest = &self.rest[len + 1..];
        true
    }

    fn token(&self) -> &Token {
        self.token
    }

    fn token_mut(&mut self) -> &mut Token {
        self.token
    }
}
