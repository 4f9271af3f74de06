//! The two ways to count a turn's words.

use unicode_segmentation::UnicodeSegmentation;

/// MADP's count: runs of ASCII word characters, and each Han character. Other scripts count as nothing.
pub fn madp(text: &str) -> usize {
    let in_word = |c: char| c.is_ascii_alphanumeric() || "_'-".contains(c);
    let runs = text.split(|c| !in_word(c)).filter(|run| !run.is_empty()).count();
    runs + text.chars().filter(|c| ('\u{3400}'..='\u{9fff}').contains(c)).count()
}

/// Words by Unicode's boundaries (UAX #29), in any script.
pub fn unicode(text: &str) -> usize {
    text.unicode_words().count()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_unicode_count_sees_every_script() {
        assert_eq!((super::madp("Добрый день"), super::unicode("Добрый день")), (0, 2));
        assert_eq!((super::madp("- résumé"), super::unicode("- résumé")), (3, 1));
    }

    #[test]
    #[ignore = "it reads ../shared: make test-upstream"]
    fn the_madp_count_is_madps() {
        for case in crate::base::testing::madp_vectors("word_count") {
            assert_eq!(case["count"], super::madp(case["text"].as_str().unwrap()), "{case}");
        }
    }
}
