# shellcheck shell=sh
# Sourced by pages that clone ctrlc. It sets ORIGIN to the URL of a repository whose one
# commit is the working tree, so that it is not the last commit that is tested.
unset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
export GIT_AUTHOR_NAME=test GIT_AUTHOR_EMAIL=test@example.com GIT_COMMITTER_NAME=test GIT_COMMITTER_EMAIL=test@example.com
git init --quiet --bare origin/ctrlc
git --git-dir=origin/ctrlc --work-tree="$CHECKOUT" add --all
git --git-dir=origin/ctrlc --work-tree="$CHECKOUT" commit --quiet --message "The working tree"
export ORIGIN="file://$PWD/origin/ctrlc"
