//! ULIDs in lower case, each greater than the last whatever the clock does.

const DIGITS: &str = "0123456789abcdefghjkmnpqrstvwxyz";

/// 48 bits of time, then 80 random ones.
pub fn draw(now_ms: u64, random: &[u8]) -> u128 {
    random.iter().take(10).fold(u128::from(now_ms), |id, byte| id << 8 | u128::from(*byte))
}

pub fn encode(id: u128) -> String {
    (0..26).rev().filter_map(|place| DIGITS.chars().nth((id >> (5 * place) & 31) as usize)).collect()
}

pub fn decode(text: &str) -> Option<u128> {
    text.chars().try_fold(0, |id: u128, digit| Some(id << 5 | DIGITS.find(digit)? as u128)).filter(|_| text.len() == 26)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::any;

    use super::*;
    use crate::base::testing::seeded;

    #[test]
    fn ids_sort_as_their_numbers_do() {
        seeded(&any::<(u128, u128)>(), |(one, other)| {
            assert_eq!((decode(&encode(one)), encode(one).cmp(&encode(other))), (Some(one), one.cmp(&other)));
        });
        assert_eq!(encode(draw(1, &[0, 0, 0, 0, 0, 0, 0, 0, 0, 31])), "0000000001000000000000000z");
    }
}
