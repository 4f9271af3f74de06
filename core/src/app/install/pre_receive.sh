#!/bin/sh
# Written by onrecord setup pre-receive. A protected branch takes only a change that onrecord verify approves, and a record only grows.
# The default branch is protected. To protect more: git config --add onrecord.protect 'release/*'
set -fu
PATH=$PATH:FOLDER
# Whoever can push can push a replacement, which would make a rewritten branch look as if it had grown.
export GIT_NO_REPLACE_OBJECTS=1
default=$(git symbolic-ref HEAD) || exit

refuse() {
    echo "onrecord: $ref: $1" >&2
    exit 1
}

is_absent() {
    case $1 in *[!0]*) return 1 ;; esac
}

is_protected() {
    for pattern in "${default#refs/heads/}" $(git config --get-all onrecord.protect); do
        case $ref in refs/heads/$pattern) return 0 ;; esac
    done
    return 1
}

while read -r old new ref; do
    case $ref in
        refs/heads/onrecord/*) ;;
        *) is_protected || continue ;;
    esac
    is_absent "$new" && refuse "it cannot be deleted"
    is_absent "$old" || git merge-base --is-ancestor "$old" "$new" || refuse "it cannot be rewritten"
    case $ref in refs/heads/onrecord/*) continue ;; esac
    if is_absent "$old"; then
        # The first push of the default branch brings the policy. Any other branch starts from that one.
        [ "$ref" = "$default" ] && continue
        old=$(git rev-parse --verify "$default") || refuse "there is no default branch to start from"
        git merge-base --is-ancestor "$new" "$old" && continue
    fi
    onrecord verify --diff "$old" --branch "$new" </dev/null >&2 || refuse "the change is not approved"
done
