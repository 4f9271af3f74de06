//! Credentials that their issuers mark with a prefix.

use super::shapes::{Hit, is_placeholder, is_random};

struct Token {
    kind: &'static str,
    prefixes: &'static [&'static str],
    /// How many characters must follow the prefix.
    length: usize,
    alphabet: Alphabet,
}

#[derive(Clone, Copy)]
enum Alphabet {
    Hex,
    UpperCase,
    Alphanumeric,
    UrlSafe,
    /// Also dots, as between the parts of a JWT.
    Dotted,
    /// Also slashes and padding.
    Wide,
}

use Alphabet::{Alphanumeric, Dotted, Hex, UpperCase, UrlSafe, Wide};

impl Alphabet {
    fn has(self, c: char) -> bool {
        match self {
            Hex => c.is_ascii_hexdigit(),
            UpperCase => c.is_ascii_uppercase() || c.is_ascii_digit(),
            Alphanumeric => c.is_ascii_alphanumeric(),
            UrlSafe => c.is_ascii_alphanumeric() || "_-".contains(c),
            Dotted => c.is_ascii_alphanumeric() || "_-.".contains(c),
            Wide => c.is_ascii_alphanumeric() || "_-+/=@".contains(c),
        }
    }
}

const fn token(kind: &'static str, prefixes: &'static [&'static str], length: usize, alphabet: Alphabet) -> Token {
    Token { kind, prefixes, length, alphabet }
}

pub const AWS_KEY_ID: &str = "an AWS key id";

/// The first that fits counts. A fingerprint is taken of what a row matches, so widening one would void allowances.
const TOKENS: &[Token] = &[
    token("an Anthropic key", &["sk-ant-"], 16, UrlSafe),
    token("an API key", &["sk-proj-", "sk-svcacct-", "sk-admin-", "sk-or-"], 20, UrlSafe),
    token("an API key", &["sk-"], 20, Alphanumeric),
    token(AWS_KEY_ID, &["AKIA", "ASIA"], 16, UpperCase),
    token("a GitHub token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], 20, Alphanumeric),
    token("a GitHub token", &["github_pat_"], 30, UrlSafe),
    token("a GitLab token", &["glpat-"], 20, UrlSafe),
    token("a Slack token", &["xoxb-", "xoxp-", "xoxa-", "xoxs-", "xapp-"], 16, UrlSafe),
    token("a Google key", &["AIza"], 35, UrlSafe),
    token("a Stripe key", &["sk_live_", "rk_live_"], 20, Alphanumeric),
    token("an onrecord token", &["orc_"], 64, Alphanumeric),
    token("an npm token", &["npm_"], 36, Alphanumeric),
    token("a PyPI token", &["pypi-AgE"], 40, UrlSafe),
    token("a Hugging Face token", &["hf_"], 34, Alphanumeric),
];

/// These count only if what follows looks random, since many of their prefixes also start names.
const IF_RANDOM: &[Token] = &[
    token("a GitHub token", &["ghs_"], 36, Dotted),
    token("a GitLab token", &["glagent-", "glcbt-", "gldt-", "glffct-", "glft-", "glimt-", "gloas-"], 20, Dotted),
    token("a GitLab token", &["glptt-", "glrt-", "glsoat-", "GR1348941"], 20, Dotted),
    token("a Slack token", &["xoxc-", "xoxe-", "xoxr-"], 16, UrlSafe),
    token("a Stripe key", &["sk_test_", "rk_test_", "sk_prod_", "whsec_"], 24, Alphanumeric),
    token("a Google secret", &["GOCSPX-"], 24, UrlSafe),
    token("a Google token", &["ya29."], 50, Dotted),
    token("an Amazon Bedrock key", &["ABSK", "bedrock-api-key-"], 100, Wide),
    token("an age key", &["AGE-SECRET-KEY-1", "AGE-SECRET-KEY-PQ-1"], 58, UpperCase),
    token("a webhook's address", &["hooks.slack.com/services/", "hooks.slack.com/triggers/"], 40, Wide),
    token("a webhook's address", &["hooks.slack.com/workflows/", "webhook.office.com/webhookb2/"], 40, Wide),
    token("a webhook's address", &["discord.com/api/webhooks/", "discordapp.com/api/webhooks/"], 60, Wide),
    token("a 1Password token", &["ops_eyJ"], 200, Wide),
    token("an Adobe secret", &["p8e-"], 32, Alphanumeric),
    token("an Alibaba key id", &["LTAI"], 20, Alphanumeric),
    token("an Artifactory key", &["AKCp", "cmVmd"], 59, Alphanumeric),
    token("an Atlassian token", &["ATATT3", "ATCTT3"], 100, Wide),
    token("a Brevo key", &["xkeysib-"], 64, UrlSafe),
    token("a Buildkite token", &["bkua_"], 40, Hex),
    token("a CircleCI token", &["CCIPAT_"], 60, UrlSafe),
    token("a Clojars token", &["CLOJARS_"], 60, Alphanumeric),
    token("a Databricks token", &["dapi"], 32, Hex),
    token("a DigitalOcean token", &["doo_v1_", "dop_v1_", "dor_v1_"], 64, Hex),
    token("a Docker token", &["dckr_pat_", "dckr_oat_"], 27, UrlSafe),
    token("a Doppler token", &["dp.ct.", "dp.pt.", "dp.sa.", "dp.st."], 40, Dotted),
    token("a Duffel token", &["duffel_live_", "duffel_test_"], 43, Wide),
    token("a Dynatrace token", &["dt0c01."], 89, Dotted),
    token("an EasyPost key", &["EZAK", "EZTK"], 54, Alphanumeric),
    token("a Facebook token", &["EAAC", "EAAM"], 100, Alphanumeric),
    token("a Figma token", &["figd_"], 40, UrlSafe),
    token("a Flutterwave key", &["FLWSECK-", "FLWSECK_TEST-"], 32, UrlSafe),
    token("a Fly.io token", &["fo1_", "fm1a_", "fm1r_", "fm2_"], 43, Wide),
    token("a Frame.io token", &["fio-u-"], 64, Wide),
    token("a Grafana token", &["eyJrIjoi", "glc_", "glsa_"], 32, Wide),
    token("a Groq key", &["gsk_"], 48, Alphanumeric),
    token("a Heroku key", &["HRKU-"], 36, UrlSafe),
    token("a Hugging Face token", &["api_org_"], 34, Alphanumeric),
    token("a LangSmith key", &["lsv2_pt_", "lsv2_sk_"], 32, UrlSafe),
    token("a Linear key", &["lin_api_"], 40, Alphanumeric),
    token("a Netlify token", &["nfp_"], 36, Alphanumeric),
    token("a New Relic key", &["NRAK-", "NRII-"], 27, UrlSafe),
    token("a Notion token", &["ntn_"], 46, Alphanumeric),
    token("an OpenShift token", &["sha256~"], 43, UrlSafe),
    token("a Perplexity key", &["pplx-"], 48, Alphanumeric),
    token("a PlanetScale token", &["pscale_oauth_", "pscale_pw_", "pscale_tkn_"], 32, Dotted),
    token("a Postman key", &["PMAK-"], 59, UrlSafe),
    token("a Prefect key", &["pnb_", "pnu_"], 36, Alphanumeric),
    token("a Pulumi token", &["pul-"], 40, Hex),
    token("a ReadMe key", &["rdme_"], 70, Alphanumeric),
    token("a Replicate token", &["r8_"], 37, Alphanumeric),
    token("a RubyGems key", &["rubygems_"], 48, Hex),
    token("a SendGrid key", &["SG."], 66, Dotted),
    token("a Sentry token", &["sntrys_", "sntryu_"], 64, Wide),
    token("a Shippo token", &["shippo_live_", "shippo_test_"], 40, Hex),
    token("a Shopify token", &["shpat_", "shpca_", "shppa_", "shpss_"], 32, Hex),
    token("a Sourcegraph token", &["sgp_"], 40, UrlSafe),
    token("a Square token", &["sq0atp-", "sq0csp-"], 22, UrlSafe),
    token("a Supabase key", &["sb_secret_", "sbp_"], 30, UrlSafe),
    token("a Tailscale key", &["tskey-"], 30, UrlSafe),
    token("a Terraform token", &["atlasv1."], 60, Wide),
    token("a Vault token", &["hvb.", "hvr.", "hvs."], 24, UrlSafe),
    token("an xAI key", &["xai-"], 80, Alphanumeric),
];

/// For each first character of a prefix, a bit for each second one. It rules out nearly every word at one look.
const OPENINGS: [u128; 128] = with_openings(with_openings([0; 128], TOKENS), IF_RANDOM);

#[expect(clippy::indexing_slicing, reason = "it runs while compiling, where a bad index is an error")]
const fn with_openings(mut openings: [u128; 128], mut tokens: &[Token]) -> [u128; 128] {
    while let [token, later @ ..] = tokens {
        let mut prefixes = token.prefixes;
        while let [prefix, rest @ ..] = prefixes {
            openings[prefix.as_bytes()[0] as usize] |= 1 << prefix.as_bytes()[1];
            prefixes = rest;
        }
        tokens = later;
    }
    openings
}

fn may_open(first: u8, second: u8) -> bool {
    second < 128 && OPENINGS.get(usize::from(first)).is_some_and(|seconds| seconds >> second & 1 == 1)
}

pub fn find(text: &str) -> Vec<Hit> {
    let mut hits = Vec::new();
    // For each row, how far it has read. So no row reads a character twice, and the scan stays linear.
    let mut read_until = Vec::new();
    let mut is_in_word = false;
    let mut last_hit_end = 0;
    for (offset, pair) in text.as_bytes().windows(2).enumerate() {
        let &[first, second] = pair else { continue };
        let starts_word = !std::mem::replace(&mut is_in_word, first.is_ascii_alphanumeric());
        if !starts_word || !may_open(first, second) {
            continue;
        }
        read_until.resize(TOKENS.len() + IF_RANDOM.len(), 0);
        let rows = TOKENS.iter().map(|token| (token, false)).chain(IF_RANDOM.iter().map(|token| (token, true)));
        for ((token, must_be_random), until) in rows.zip(&mut read_until) {
            let Some(from) = text.get(offset..).filter(|_| offset >= *until) else { continue };
            let Some(rest) = token.prefixes.iter().find_map(|prefix| from.strip_prefix(prefix)) else { continue };
            let run = rest.split(|c| !token.alphabet.has(c)).next().unwrap_or_default();
            let start = text.len() - rest.len();
            *until = start + run.len();
            let body = run.trim_end_matches('.');
            let is_new = !must_be_random || offset >= last_hit_end;
            if is_new && body.len() >= token.length && !is_placeholder(body) && (!must_be_random || is_random(body)) {
                last_hit_end = start + body.len();
                hits.push(Hit::new(token.kind.into(), offset..last_hit_end));
                break;
            }
        }
    }
    hits
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::testing::seeded;

    #[test]
    fn every_kind_is_found_and_its_filler_is_not() {
        seeded(&("[A-Za-z0-9]{220}", "[A-Z0-9]{220}", "[0-9a-f]{220}"), |(mixed, upper, hex)| {
            for token in TOKENS.iter().chain(IF_RANDOM) {
                let source = match token.alphabet {
                    Hex => &hex,
                    UpperCase => &upper,
                    _ => &mixed,
                };
                let length = token.length.max(40);
                for prefix in token.prefixes {
                    let text = format!("key = {prefix}{}.", source.split_at(length).0);
                    assert_eq!(
                        Vec::from_iter(find(&text).into_iter().map(|hit| hit.whole)),
                        vec![6..text.len() - 1; 1],
                        "{text}"
                    );
                    assert!(find(&format!("{prefix}{}", "0".repeat(length))).is_empty(), "{prefix}");
                }
            }
        });
    }
}
