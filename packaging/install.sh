#!/bin/sh
# Installs the onrecord and madp commands, once their archive matches its checksum.
set -eu

usage() {
    cat <<USAGE
usage: install.sh [--prefix FOLDER] [--from FOLDER-OR-URL]

  --prefix  The commands go into its bin folder [default: PREFIX, or else ~/.local]
  --from    Where the archive and SHA256SUMS are [default: where this script came from]
USAGE
}

fail() {
    echo "error: $1" >&2
    exit 1
}

published='@URL@'
from=${published:-$(dirname "$0")}
prefix=${PREFIX:-$HOME/.local}
while [ $# -gt 0 ]; do
    case $1 in
        --prefix) prefix=${2:?needs a folder} && shift 2 ;;
        --from) from=${2:?needs a folder or a URL} && shift 2 ;;
        -h | --help) usage && exit ;;
        *) usage >&2 && exit 2 ;;
    esac
done

case $(uname -sm) in
    "Linux x86_64") target=x86_64-unknown-linux-gnu ;;
    "Linux aarch64" | "Linux arm64") target=aarch64-unknown-linux-gnu ;;
    "Darwin x86_64") target=x86_64-apple-darwin ;;
    "Darwin arm64") target=aarch64-apple-darwin ;;
    *) fail "there is no build for $(uname -sm)" ;;
esac
name=onrecord-@VERSION@-$target
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

for file in SHA256SUMS "$name.tar.gz"; do
    case $from in
        http://* | https://*) curl --fail --silent --show-error --location --output "$stage/$file" "$from/$file" ;;
        *) cp "$from/$file" "$stage" ;;
    esac || fail "cannot get $file from $from"
done

expected=$(sed -n "s/  $name.tar.gz\$//p" "$stage/SHA256SUMS")
if command -v sha256sum >/dev/null; then
    found=$(sha256sum <"$stage/$name.tar.gz")
else
    found=$(shasum -a 256 <"$stage/$name.tar.gz")
fi
[ "${found%% *}" = "$expected" ] || fail "$name.tar.gz does not match its checksum, so nothing was installed"

tar -xzf "$stage/$name.tar.gz" -C "$stage"
mkdir -p "$prefix/bin"
# Moved, since a command that is running cannot be written over.
mv -f "$stage/$name/onrecord" "$stage/$name/madp" "$prefix/bin"
echo "Installed onrecord and madp in $prefix/bin."
case :$PATH: in
    *:"$prefix/bin":*) ;;
    *) echo "Add that folder to your PATH." ;;
esac
echo "Next, on a branch of any repository: onrecord review"
