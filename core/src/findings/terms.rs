//! The terms of a report: its words and the parts of its identifiers, as stems.

use std::collections::{BTreeMap, BTreeSet};

use rust_stemmers::{Algorithm, Stemmer};

/// A long report says what it is about early.
const MOST_WORDS: usize = 400;

/// English that carries no subject, and then what reviewers say of any fault.
const FILLER: &str = "a about after all also an and any are as at be because been before being both but by can could did \
    do does doesn don e each either else etc even for from g had has have here how i if in instead into is isn it its just \
    may might more must no nor not of on only or other our out over s same should since so some still such t than that the \
    their them then there these they this those to under up use used uses using via was we were what when where whether \
    which while who will with without won would you your \
    absent bug cause caused causes causing code consider currently ensure incorrect incorrectly issue lack lacking lacks \
    lead leading leads like likely line lines make makes making missing need needs never please possible potential \
    potentially problem recommend result resulting results suggest wrong";

/// The words of one line mean the same in a review.
const SYNONYMS: &[&str] = &[
    "null nil none undefined nullable npe",
    "crash panic throw thrown raise exception abort",
    "race concurrent concurrently concurrency simultaneous simultaneously racy",
    "check validate validation verify verification guard",
    "divide division divisor",
    "unbounded unlimited endless infinite forever indefinitely limit cap bound",
    "timeout deadline",
    "remove delete removal deletion",
    "parameter param argument arg",
    "function method",
    "await unawaited",
    "async asynchronous asynchronously",
    "authorization authorisation permission",
    "secret credential",
    "typo misspelled",
    "empty blank",
    "zero 0",
];

pub type Term = usize;

/// Numbers each term. Stemming is slow, so it is done once for each word.
pub struct Vocabulary {
    stemmer: Stemmer,
    filler: BTreeSet<&'static str>,
    stems: BTreeMap<String, Term>,
    /// Each piece of text as it was written, with its terms.
    known: BTreeMap<String, Vec<Term>>,
    /// For each term, whether it is a whole identifier, whose parts are terms as well.
    pub is_compound: Vec<bool>,
}

impl Vocabulary {
    pub fn new() -> Self {
        let (stems, known, is_compound) = Default::default();
        let mut vocabulary = Self {
            stemmer: Stemmer::create(Algorithm::English),
            filler: FILLER.split(' ').collect(),
            stems,
            known,
            is_compound,
        };
        for line in SYNONYMS {
            let term = vocabulary.is_compound.len();
            vocabulary.is_compound.push(false);
            vocabulary.stems.extend(line.split(' ').map(|word| (vocabulary.stemmer.stem(word).into_owned(), term)));
        }
        vocabulary
    }

    /// Each term of a text, in the order of their numbers, with how often it stands there.
    pub fn count(&mut self, text: &str) -> Vec<(Term, u32)> {
        let mut all = Vec::new();
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
        for word in words.take(MOST_WORDS) {
            if let Some(terms) = self.known.get(word) {
                all.extend(terms);
                continue;
            }
            let terms = self.terms_of(word);
            all.extend(&terms);
            self.known.insert(word.into(), terms);
        }
        all.sort_unstable();
        all.chunk_by(PartialEq::eq).filter_map(|same: &[Term]| Some((*same.first()?, same.len() as u32))).collect()
    }

    fn terms_of(&mut self, word: &str) -> Vec<Term> {
        let parts = parts(word);
        let mut terms = Vec::new();
        if parts.len() > 1 {
            terms.push(self.number(format!("={}", parts.concat()), true));
        }
        for part in &parts {
            if !self.filler.contains(part.as_str()) {
                terms.push(self.number(self.stemmer.stem(part).into_owned(), false));
            }
        }
        terms
    }

    fn number(&mut self, stem: String, is_compound: bool) -> Term {
        *self.stems.entry(stem).or_insert_with(|| {
            self.is_compound.push(is_compound);
            self.is_compound.len() - 1
        })
    }
}

/// `parseHTTPHeader_v2` is `parse`, `http`, `header`, `v` and `2`.
fn parts(word: &str) -> Vec<String> {
    let letters = Vec::from_iter(word.chars().take(100));
    let mut spaced = String::new();
    let mut before = '_';
    for (at, letter) in letters.iter().copied().enumerate() {
        let opens_word = letters.get(at + 1).is_some_and(|next| next.is_lowercase());
        let is_hump = letter.is_uppercase() && (before.is_lowercase() || opens_word);
        // Chinese and Japanese put no space between words.
        let is_ideograph = ('\u{3040}'..='\u{9fff}').contains(&letter);
        if is_hump || is_ideograph || letter.is_numeric() != before.is_numeric() {
            spaced.push('_');
        }
        spaced.extend(letter.to_lowercase());
        before = letter;
    }
    spaced.split('_').filter(|part| !part.is_empty()).map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_identifier_meets_the_words_that_it_is_made_of() {
        assert_eq!(parts("parseHTTPHeader_v2"), ["parse", "http", "header", "v", "2"]);
        let mut vocabulary = Vocabulary::new();
        let named = vocabulary.count("ZeroDivision");
        let spoken = vocabulary.count("It divides by 0.");
        assert_eq!((spoken.len(), spoken.iter().all(|counted| named.contains(counted))), (2, true));
    }
}
