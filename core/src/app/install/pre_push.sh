#!/bin/sh
# Written by onrecord setup pre-push. It reviews each branch that is pushed, unless that change has been reviewed.
# To push without it: git push --no-verify
PATH=$PATH:FOLDER
while read -r source commit target _; do
    case $target in
        refs/heads/onrecord/*) continue ;;
        refs/heads/*) ;;
        *) continue ;;
    esac
    # A branch that is being deleted has a commit of zeros.
    case $commit in
        *[!0]*) onrecord review --if-changed --fail-on changes --branch "${source#refs/heads/}" </dev/null || exit ;;
    esac
done
