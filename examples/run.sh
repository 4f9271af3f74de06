#!/bin/sh
# Runs an example from init to validation, in a new repository, on scripted runtimes.
# usage: examples/run.sh two-hermes|two-claude|three-mixed [NEW_DIRECTORY]
set -eu

examples=$(cd "$(dirname "$0")" && pwd)
definition=$examples/${1:?name an example: two-hermes, two-claude or three-mixed}.json
directory=${2:-$(mktemp -d)}
export ONRECORD="${ONRECORD:-$examples/../target/release/onrecord}" PATH="$examples/fakes:$PATH"

git init --quiet "$directory"
cd "$directory"
git config user.name "Example owner"
git config user.email owner@example.invalid

"$ONRECORD" init --definition "$definition" --dialogue dialogue
"$ONRECORD" run dialogue --launch --all
"$ONRECORD" decide dialogue APPROVE -m "The objections are answered."
"$ONRECORD" madp validate dialogue --require-git --require-runner-completion >/dev/null
echo "The record is valid, in $PWD/dialogue"
