#!/bin/bash
# Stands in front of git inside the sandbox, which trusts nothing that it does.
#
# Git cannot replace a locked file, and then stops half-way through a merge or a rebase. So for one call, this leaves
# the protected names out as a sparse checkout does: the index follows the commit, and the file is "left behind" on
# disk. The flags are cleared afterwards, so the user's own git sees the difference.
#
# Wherever it is not needed, or cannot be sure to keep the user's files, it hands over to plain git.
# It reads lists from descriptor 3, since the server takes a shell that reads from 0 for one that waits for input.

# git-front.ts sets these: the real git, and the protected paths.
declare real_git
declare -a protected_paths

readonly MAX_UNTRACKED_FILES=2000 MAX_COPIED_MEGABYTES=100
readonly SPARSE_MARK="# Deskhand's sandbox, while git runs"

arguments=("$@")
git_options=() # What comes before the command, such as -C DIR.
words=()       # The command and its arguments, with an alias expanded.
names=()       # The protected paths of this repository, from its top.
untracked=()
staged=()
settings=()
# By file name: its blob in the index, the blob that git last had for the copy on disk, and that copy's hash.
declare -A index_blob=() disk_blob=() disk_hash=()

main() {
  [[ ${0##*/} == git && -z $DESKHAND_IN_GIT && -z $GIT_INDEX_FILE ]] || run_plain_git
  read_command "$@" || run_plain_git
  find_repository || run_plain_git
  [[ -w $top || $kind == look ]] || refuse_to_reach_outside
  [[ $kind != look || -e $record_file || -e $sparse_file || -e $kept_folder ]] || run_plain_git
  lock_repository || give_up

  # A call that was killed has not done this itself.
  clean_up || give_up
  read_left_behind
  find_target
  ((${#disk_blob[@]})) || is_needed || run_plain_git
  has_own_sparse_checkout && give_up
  refuse_to_stash_staged_change
  prepare || give_up
  write_sparse_file || give_up

  trap : INT TERM HUP PIPE
  flag_protected_files
  DESKHAND_IN_GIT=1 "$real_git" "${git_options[@]}" "${settings[@]}" "${arguments[@]:${#git_options[@]}}" 9<&-
  local status=$?
  clean_up
  rm -rf "$temp"
  write_left_behind
  [[ $kind == move || ${words[0]} == status || $status != 0 ]] && report_left_behind
  exit "$status"
}

# Descriptor 9 is the lock, which git's background jobs must not inherit.
run_plain_git() {
  exec -a "$0" "$real_git" "${arguments[@]}" 9<&-
}

# A merge that fails, or an autostash, resets all files and then puts the user's changes back. If the reset dies on a
# locked file that differs from the commit, they are gone. So that is the one case where plain git must not run.
give_up() {
  [[ -n $temp ]] && rm -rf "$temp"
  [[ ${words[0]} =~ ^(merge|pull|rebase)$ && ! ${words[*]} =~ --(continue|abort|skip|quit) ]] || run_plain_git
  [[ -e $record_file ]] || finds_protected diff --name-only HEAD || run_plain_git
  git_at_top --no-literal-pathspecs diff --quiet HEAD -- "${names[@]/#/:(exclude,literal)}" &&
    git_at_top diff --quiet --cached && run_plain_git
  note "git ${words[0]} was not run. A protected file on disk is not this commit's, so a failure could discard" \
    'the other uncommitted changes. Commit or stash them first.'
  exit 1
}

git_as_called() {
  "$real_git" "${git_options[@]}" "$@" 2> /dev/null 9<&-
}

git_at_top() {
  "$real_git" -C "$top" --git-dir="$git_dir" --literal-pathspecs "$@" 2> /dev/null 9<&-
}

note() {
  echo "Note from the sandbox: $*" >&2
}

## What was asked, and where

read_command() {
  while [[ $1 == -* ]]; do
    case $1 in
      -C | -c | --git-dir | --work-tree | --namespace)
        git_options+=("$1")
        shift
        ;;
    esac
    git_options+=("$1")
    shift
  done
  words=("$@")
  classify && return
  read -ra words -u 3 3< <(git_as_called config --get "alias.$1") || return
  words+=("${@:2}")
  classify
}

# A "move" can bring other versions of files, a "stash" discards changes, and a "look" compares with the disk.
classify() {
  case "${words[*]} " in
    'stash list '* | 'stash show '* | 'stash drop '*) return 1 ;;
    'stash '*) kind='stash' ;;
    'reset'*' --hard '* | 'reset'*' --merge '* | 'reset'*' --keep '*) kind='move' ;;
    *)
      case ${words[0]} in
        checkout | switch | pull | merge | rebase | cherry-pick | revert | bisect) kind='move' ;;
        status | diff | add | commit | reset | restore | clean | describe | '!'*) kind='look' ;;
        *) return 1 ;;
      esac
      ;;
  esac
}

find_repository() {
  local path
  { read -ru 3 top && read -ru 3 git_dir; } 3< <(git_as_called rev-parse --show-toplevel --absolute-git-dir) || return
  record_file=$git_dir/deskhand-left-behind-1
  kept_folder=$git_dir/deskhand-untracked-1
  sparse_file=$git_dir/info/sparse-checkout
  for path in "${protected_paths[@]}"; do
    [[ $path == "$top"/* ]] && names+=("${path#"$top"/}")
  done
  [[ ${#names[@]} != 0 && -w $git_dir ]]
}

lock_repository() {
  exec 9< "$git_dir"
  flock -w 2 9 2> /dev/null
}

# For a common form of a command, sets `target` to the commit that it brings and `origin` to the one that it compares
# that with. Any other form leaves them empty.
find_target() {
  local commit='' found
  set -- "${words[@]:1}"
  while (($#)); do
    case $1 in
      --) break ;;
      -b | -B | -c | -C) shift ;;
      -m) [[ ${words[0]} == merge ]] && shift || return ;;
      -q | --quiet | -f | --force | -d | --detach | -t | --track | --no-track | --ours | --theirs) ;;
      --hard | --keep | --merge | --ff | --no-ff | --ff-only | --no-edit | --no-commit | --squash | -i) ;;
      -?*) return ;;
      *)
        if found=$(commit_named "$1"); then
          [[ -z $commit ]] || return
          commit=$found
        else
          git_as_called ls-files --error-unmatch -- "$1" > /dev/null || return
        fi
        ;;
    esac
    shift
  done
  case ${words[0]} in
    checkout | switch | reset) origin=HEAD target=${commit:-HEAD} ;;
    rebase) origin=HEAD target=$commit ;;
    cherry-pick) origin=$commit^ target=$commit ;;
    merge) origin=$(git_at_top merge-base --all HEAD "$commit") && target=$commit ;;
  esac
}

# As git does, it takes "-" for the last branch, and finds a branch that only a remote has.
commit_named() {
  local name=$1
  [[ $name == - ]] && name='@{-1}'
  git_at_top rev-parse --quiet --verify "$name^{commit}" && return
  name=$(git_at_top for-each-ref --format='%(refname)' "refs/remotes/*/$name")
  git_at_top rev-parse --quiet --verify "$name^{commit}"
}

## A workspace that is only a part of its repository
# Git would stop half-way at a read-only file. A switch even reports success, and a merge can discard uncommitted work.

refuse_to_reach_outside() {
  local commit commits=() list_changed=(diff --name-only --no-renames)
  local advice="The user can run it, or add $top to sandbox.writableDirectories."
  [[ ${words[*]} =~ --(continue|abort|skip|quit) || ${words[*]} == *' -- '* ]] && return
  if [[ $kind == stash ]]; then
    [[ ${words[*]} =~ ^stash( -| save| push$| push -|$) ]] || return
    advice+=' To stash only this folder: git stash -- .'
    [[ ${words[*]} =~ \ (-u|-um|--include-untracked) ]] && refuse_for_outside ls-files --others --exclude-standard
    refuse_for_outside "${list_changed[@]}" HEAD
    return
  fi
  if [[ ${words[0]} == pull ]]; then
    note 'git pull was not run, since only a part of this repository is writable.' \
      'Run git fetch, and then git merge or git rebase, which can be checked first.'
    exit 1
  fi
  find_commits "${words[@]:1}" || return
  # These reset every changed file: on purpose, when they fail, or to make an autostash.
  if [[ "${words[*]} " =~ ^(merge|rebase)\ |\ (--hard|-f|--force|--discard-changes)\  && ${words[*]} != *--ff-only* ]]; then
    refuse_for_outside "${list_changed[@]}" HEAD
  fi
  [[ ${words[*]} == switch*--orphan* ]] && refuse_for_outside ls-files
  for commit in "${commits[@]}"; do
    case ${words[0]} in
      cherry-pick | revert) refuse_for_outside "${list_changed[@]}" "$commit^" "$commit" ;;
      merge) refuse_for_outside "${list_changed[@]}" "HEAD...$commit" ;;
      *) refuse_for_outside "${list_changed[@]}" HEAD "$commit" ;;
    esac
    [[ ${words[0]} == rebase ]] && refuse_for_outside log --format= --name-only --no-renames "$commit..HEAD"
  done
}

# Fills `commits` with those that the arguments name. Fails for a checkout of files, which stays where it is told to.
find_commits() {
  local found
  while (($#)); do
    if [[ $1 =~ ^(-[bBcC]|--orphan)$ ]]; then
      shift
    elif [[ $1 != -?* ]] && found=$(commit_named "$1"); then
      commits+=("$found")
    elif [[ $1 != -* && ${words[0]} == checkout ]]; then
      return 1
    fi
    shift
  done
  [[ ${#commits[@]} == 0 && ${words[0]} =~ ^(merge|rebase)$ ]] && found=$(commit_named '@{upstream}') && commits=("$found")
  return 0
}

# Stops, with the caller's advice, if a git command lists a file whose folder cannot be written.
refuse_for_outside() {
  local name folder
  while IFS= read -rd '' -u 3 name; do
    folder=$top/$name
    until folder=${folder%/*} && [[ -d $folder/ ]]; do :; done
    [[ -z $name || -w $folder/ ]] && continue
    note "git ${words[0]} was not run, since it may have to change $name, which is outside the workspace. $advice"
    exit 1
  done 3< <(git_at_top "$@" -z --)
}

## Whether to step in

# With nothing left behind, it is needed only if git might write or remove a protected file.
is_needed() {
  [[ $kind != look ]] || return
  if [[ $kind == stash ]]; then
    finds_protected diff-index HEAD || finds_protected ls-files --others --directory
    return
  fi
  ((${#index_blob[@]})) || is_in_any_branch || return
  finds_protected diff-index HEAD && return
  [[ -z $target ]] && return
  finds_protected diff-tree -r HEAD "$target" && return
  finds_protected diff-tree -r HEAD "$origin" && return
  [[ ${words[0]} == rebase ]] && finds_protected rev-list -1 --full-history "$target..HEAD"
}

is_in_any_branch() {
  local format
  format=$(printf '%%(objectname):%s\n' "${names[@]//%/%%}")
  git_at_top for-each-ref --format="$format" refs/heads refs/remotes |
    git_at_top cat-file --batch-check |
    grep -qv ' missing$'
}

# Whether a git command lists anything for the protected names. A failure counts as a find.
finds_protected() {
  local listing
  ! listing=$(git_at_top "$@" -- "${names[@]}") || [[ -n $listing ]]
}

has_own_sparse_checkout() {
  [[ -e $sparse_file ]] || git_at_top ls-files -t | grep -q '^S'
}

refuse_to_stash_staged_change() {
  local name
  [[ $kind == stash || ${words[*]} == *--autostash* ]] || return
  read -ru 3 name 3< <(git_at_top diff-index --cached --name-only HEAD -- "${names[@]}") || return
  note "$name is protected, so its staged change could not be brought back from a stash." \
    'Commit it, or run git restore --staged on it.'
  exit 1
}

## Hiding the protected files from one call

prepare() {
  temp=$(mktemp -d) || return
  if [[ $kind == look ]]; then
    ignore "${!disk_blob[@]}"
    return
  fi
  ignore "${names[@]}" || return
  if [[ $kind == move ]]; then
    keep_untracked_files || return
    stop_at_protected_conflict
    settings+=(-c core.sparseCheckout=true -c core.sparseCheckoutCone=false -c sparse.expectFilesOutsideOfPatterns=true)
  fi
}

ignore() {
  settings+=(-c core.excludesFile="$temp/ignore")
  { users_file core.excludesFile ignore && as_patterns "$@"; } > "$temp/ignore"
}

# Git would write the conflict last, and fail half-way. A merge driver that breaks stops it before it writes anything.
stop_at_protected_conflict() {
  local advice='is protected and has a conflict, so this step was not made. Abort any rebase or cherry-pick.'
  advice+=' The user can do this themselves, or add the name to sandbox.unprotected.'
  local driver="git merge-file -q %A %O %B || { echo 'Note from the sandbox:' %P '$advice' >&2; rm %A; exit 129; }"
  {
    users_file core.attributesFile attributes
    as_patterns "${names[@]}" | sed 's,.*,& merge=deskhand\n&/** merge=deskhand,'
  } > "$temp/attributes"
  settings+=(-c core.attributesFile="$temp/attributes")
  settings+=(-c merge.deskhand.driver="$driver" -c merge.deskhand.recursive=text)
}

# Prints the file that a setting names, or else git's default for it.
users_file() {
  local file
  file=$(git_as_called config --path "$1") || file=${XDG_CONFIG_HOME:-$HOME/.config}/git/$2
  (cd "$top" && cat "$file") 2> /dev/null
  echo
}

as_patterns() {
  printf '/%s\n' "$@" | sed 's/[][*?\\]/\\&/g; s/ /[[:space:]]/g'
}

# It is written for each kind of command, since its mark tells the next call that the flags are ours.
write_sparse_file() {
  mkdir -p "$git_dir/info"
  printf '%s\n' "$SPARSE_MARK" '/*' "$(as_patterns "${names[@]}" | sed 's/^/!/')" > "$sparse_file" && return
  rm -f "$sparse_file"
  discard_kept_files
  return 1
}

flag_protected_files() {
  local name
  for name in "${!index_blob[@]}"; do
    [[ $kind != look ]] && disk_blob[$name]=${disk_blob[$name]:-${index_blob[$name]}}
  done
  for name in "${!disk_blob[@]}"; do
    [[ -n ${index_blob[$name]} ]] && printf '%s\0' "$name"
  done | git_at_top update-index -z --skip-worktree --stdin
}

clean_up() {
  rescue_untracked_files
  if [[ -e $sparse_file && $(head -n 1 "$sparse_file") == "$SPARSE_MARK" ]]; then
    clear_flags && rm "$sparse_file"
  fi
}

# It tries for a second, since an editor may hold the index's lock.
clear_flags() {
  for _ in 1 2 3 4 5; do
    git_at_top ls-files -tz -- "${names[@]}" | sed -zn 's/^S //p' |
      git_at_top update-index -z --no-skip-worktree --stdin && return
    sleep 0.2
  done
  return 1
}

## Untracked files
# A sparse checkout overwrites an untracked file that is in its way, where plain git refuses. So a collision that can be
# foreseen goes to plain git. For the others, such as one that a pull has yet to fetch, each file is kept elsewhere.

keep_untracked_files() {
  local name
  # Ignored files, and those in a submodule or another repository, are too many to keep.
  [[ ${words[*]} == *--no-overw* ]] && return 1
  has_submodule && return 1
  find_staged_new_files
  # No copy on disk would keep what is staged, so git must be known to spare it.
  [[ ${#staged[@]} != 0 && -z $target ]] && return 1
  mapfile -d '' -n $((MAX_UNTRACKED_FILES + 1)) -u 3 untracked \
    3< <(git_at_top "${settings[@]}" ls-files -z --others --exclude-standard)
  ((${#untracked[@]} > MAX_UNTRACKED_FILES)) && return 1
  for name in "${untracked[@]}"; do
    [[ $name == */ ]] && return 1
  done
  git_would_refuse && return 1
  ((${#untracked[@]} == 0)) && return
  mkdir "$kept_folder" 2> /dev/null || return
  link_or_copy_untracked 2> /dev/null && return
  discard_kept_files
  return 1
}

# These are in the way as untracked ones are, unless git first commits, stashes or discards them.
find_staged_new_files() {
  [[ " ${words[*]} " =~ \ --(continue|abort|skip|autostash)\  ]] && return
  mapfile -d '' -u 3 staged 3< <(git_at_top diff-index -z --cached --name-only --diff-filter=A HEAD)
}

has_submodule() {
  local name
  while IFS= read -rd '' -u 3 name; do
    [[ -n $(ls -A "$top/$name" 2> /dev/null) ]] && return
  done 3< <(git_at_top ls-files -sz | sed -zn 's/^160000 [^\t]*\t//p')
  return 1
}

# Whether the target brings something at a new file's name, or a file in place of a folder around it.
git_would_refuse() {
  local name mode
  local -A new_mode=()
  [[ -n $target && ! " ${words[*]} " =~ \ (-f|--force|--hard|--)\  ]] || return
  while read -rd '' -u 3 _ mode _ && IFS= read -rd '' -u 3 name; do
    new_mode[$name]=$mode
  done 3< <(git_at_top diff-tree -r -t -z --diff-filter=d "$origin" "$target")
  for name in "${untracked[@]}" "${staged[@]}"; do
    [[ -n ${new_mode[$name]} ]] && return
    while [[ $name == */* ]]; do
      name=${name%/*}
      [[ ${new_mode[$name]} == 1[02]* ]] && return
    done
  done
  return 1
}

# A link cannot cross from one mount to another.
link_or_copy_untracked() (
  cd "$top" || exit
  cp --link --no-dereference --parents -t "$kept_folder" -- "${untracked[@]}" && exit
  megabytes=$(du -cm -- "${untracked[@]}" | tail -n 1 | cut -f 1)
  ((megabytes <= MAX_COPIED_MEGABYTES)) || exit
  cp -p --no-dereference --remove-destination --parents -t "$kept_folder" -- "${untracked[@]}"
)

rescue_untracked_files() {
  local name aside
  [[ -d $kept_folder ]] || return
  while IFS= read -rd '' -u 3 name; do
    [[ $kept_folder/$name -ef $top/$name ]] && continue
    diff -q --no-dereference "$kept_folder/$name" "$top/$name" &> /dev/null && [[ ! -d $top/$name ]] && continue
    aside=$name.untracked
    [[ -d $(dirname "$top/$name") ]] || aside=${aside//\//-}
    mv -T --backup=numbered "$kept_folder/$name" "$top/$aside" || return
    note "the untracked $name was replaced or removed while git ran. It is kept as $aside."
  done 3< <(find "$kept_folder" ! -type d -printf '%P\0')
  discard_kept_files
}

# The folders have the modes of the user's, which may be read-only.
discard_kept_files() {
  find "$kept_folder" -type d -exec chmod u+w {} + 2> /dev/null
  rm -rf "$kept_folder"
}

## The record of what is left behind

read_index() {
  local entry blob stage
  index_blob=()
  while IFS= read -rd '' -u 3 entry; do
    read -ru 4 _ blob stage _ 4<<< "$entry"
    [[ $stage == 0 ]] && index_blob[${entry#*$'\t'}]=$blob
  done 3< <(git_at_top ls-files -sz -- "${names[@]}")
}

hash_on_disk() {
  git_at_top hash-object -- "$1" || echo none
}

# A file stays left behind until the index is back at its version, or the user changes it.
read_left_behind() {
  local blob hash name
  read_index
  [[ -e $record_file ]] || return
  while read -rd '' -u 3 blob hash name; do
    [[ $hash == "$(hash_on_disk "$name")" && $hash != "${index_blob[$name]:-none}" ]] || continue
    disk_blob[$name]=$blob
    disk_hash[$name]=$hash
  done 3< "$record_file"
  ((${#disk_blob[@]})) || rm "$record_file"
}

write_left_behind() {
  local name blob hash
  read_index
  for name in "${!index_blob[@]}"; do
    [[ $kind != look ]] && disk_blob[$name]=${disk_blob[$name]:-none}
  done
  rm -f "$record_file"
  for name in "${!disk_blob[@]}"; do
    blob=${index_blob[$name]:-none}
    [[ ${disk_blob[$name]} == "$blob" ]] && continue
    hash=${disk_hash[$name]:-$(hash_on_disk "$name")}
    [[ $hash == "$blob" ]] && continue
    printf '%s %s %s\0' "${disk_blob[$name]}" "$hash" "$name" >> "$record_file"
  done
}

report_left_behind() {
  local list
  [[ -e $record_file ]] || return
  list=$(cut -zd ' ' -f 3- "$record_file" | tr '\0' '\n' | sort | sed '6s/.*/and more/; 6q' | paste -sd ' ')
  note "protected files on disk are not this commit's: $list. Git here takes them for unchanged." \
    'Tell the user, who sees them as changes, and can git restore them or delete those that git no longer tracks.'
}

# The caller's environment may hold any of these.
unset temp target origin
main "$@"
