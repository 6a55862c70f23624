/**
 * Git cannot replace a locked file, and then stops half-way through a merge or a rebase. So for one call of git, this
 * leaves the protected names out as a sparse checkout does: the index follows the commit, and the disk stays as it is.
 * The flags are cleared afterwards, so the user's own git always sees the difference. Such a file is "left behind".
 *
 * It runs inside the sandbox, which trusts nothing that it does. Wherever it cannot help, it hands over to plain git.
 * It expects `real`, `places`, `maxFiles` and `maxMegabytes`.
 */
export const GIT_FRONT = `given=("$@") options=() status=
plain() { exec -a "$0" "$real" "\${given[@]}" 9<&-; }
[[ \${0##*/} == git && ! $DESKHAND_IN_GIT$GIT_INDEX_FILE ]] || plain
while [[ $1 == -* ]]; do
  case $1 in -C | -c | --git-dir | --work-tree | --namespace) options+=("$1"); shift ;; esac
  options+=("$1"); shift
done
ask() { "$real" "\${options[@]}" "$@" 2> /dev/null; }
own() { "$real" -C "$top" --git-dir="$data" --literal-pathspecs -c core.quotePath=false "$@" 2> /dev/null 9<&-; }
say() { echo "Note from the sandbox: $*" >&2; }

# "move" can bring other versions of files, "stash" only discards changes, and "look" compares with the disk.
classify() {
  case "$* " in
    'stash list '* | 'stash show '* | 'stash drop '*) plain ;;
    'stash '*) kind=stash ;;
    reset*' --hard '* | reset*' --merge '* | reset*' --keep '*) kind=move ;;
    *) case $1 in
      checkout | switch | pull | merge | rebase | cherry-pick | revert | bisect) kind=move ;;
      status | diff | add | commit | reset | restore | clean | describe | '!'*) kind=look ;;
      *) return 1 ;;
    esac ;;
  esac
}
classify "$@" || { read -ra words < <(ask config --get "alias.$1") && classify "\${words[@]}" "\${@:2}"; } || plain

{ read -r top && read -r data; } < <(ask rev-parse --show-toplevel --absolute-git-dir) || plain
record=$data/deskhand-left-behind-1 spare=$data/deskhand-untracked-1
sparse=$data/info/sparse-checkout mark="# Deskhand's sandbox, while git runs"
names=()
for place in "\${places[@]}"; do [[ $place == "$top"/* ]] && names+=("\${place#"$top"/}"); done
[[ $names && -w $data && ($kind != look || -e $record || -e $sparse) ]] || plain
exec 9< "$data"
flock -w 2 9 2> /dev/null || plain

declare -A index base seen
readIndex() {
  index=()
  while read -rd '' _ blob rest; do
    [[ $rest == 0* ]] && index[\${rest:2}]=$blob
  done < <(own ls-files -sz -- "\${names[@]}")
}
flagged() { own ls-files -tz | sed -zn 's/^S //p'; }
unflag() {
  mapfile -d '' skipped < <(flagged)
  # An editor may hold the index's lock for a moment.
  for _ in 1 2 3 4 5; do
    [[ $skipped ]] && ! printf '%s\\0' "\${skipped[@]}" | own update-index -z --no-skip-worktree --stdin && sleep 0.2 && continue
    rm -f "$sparse"
    return
  done
}
onDisk() { [[ -e $top/$1 ]] && own hash-object -- "$1" || echo none; }
patterns() { (($#)) && printf '/%s\\n' "$@" | sed 's/[][*?\\\\]/\\\\&/g; s/ /[[:space:]]/g'; }
usual() { cat "$(ask config --path "core.$1" || echo "\${XDG_CONFIG_HOME:-$HOME/.config}/git/$2")" 2> /dev/null; echo; }

# A sparse checkout overwrites an untracked file that is in its way, where plain git refuses. So each gets a second link.
keepUntracked() (
  mapfile -d '' -n $((maxFiles + 1)) files < <(own "\${settings[@]}" ls-files -oz --exclude-standard)
  [[ $files ]] || exit 0
  # A name that ends in a slash is a whole repository.
  [[ \${#files[@]} -le $maxFiles && "\${files[*]} " != *'/ '* ]] && cd "$top" && mkdir "$spare" || exit
  cp -Pl --parents -t "$spare" -- "\${files[@]}" && exit
  # A linked worktree's data is on another mount.
  (($(du -cm -- "\${files[@]}" | tail -n 1 | cut -f 1) <= maxMegabytes)) && cp -Pp --remove-destination --parents -t "$spare" -- "\${files[@]}"
) 2> /dev/null
rescueUntracked() {
  [[ -d $spare ]] || return
  while IFS= read -rd '' name; do
    [[ $spare/$name -ef $top/$name ]] || diff -q --no-dereference "$spare/$name" "$top/$name" &> /dev/null && continue
    # Another program changed it. After a failure the index cannot tell.
    [[ $status == 0 && -f $top/$name && ! $(own ls-files -- "$name") ]] && continue
    aside=$name.untracked
    [[ -d $(dirname "$top/$name") ]] || aside=\${aside//\\//-}
    mv -T --backup=numbered "$spare/$name" "$top/$aside" || return
    say "git replaced the untracked $name, which is kept as $aside."
  done < <(find "$spare" ! -type d -printf '%P\\0')
  rm -rf "$spare"
}

# A git that was killed has left our patterns and flags. Any others are the user's.
[[ -e $sparse && $(head -n 1 "$sparse") == "$mark" ]] && unflag
rescueUntracked
[[ -e $sparse || $(flagged | wc -c) != 0 ]] && plain

# A file stays left behind until the index is back at its version, or the user changes it.
readIndex
[[ -e $record ]] && while read -rd '' blob content name; do
  [[ $content == "$(onDisk "$name")" && $content != "\${index[$name]:-none}" ]] && base[$name]=$blob seen[$name]=$content
done < "$record"

hidden=("\${!base[@]}")
if [[ $kind != look ]]; then
  for name in "\${!index[@]}"; do : "\${base[$name]:=\${index[$name]}}"; done
  hidden=("\${names[@]}")
fi
if [[ $kind == stash || "$*" == *--autostash* ]] && read -r name < <(own diff-index --cached --name-only HEAD -- "\${names[@]}"); then
  say "$name is protected, so its staged change could not be brought back from a stash. Commit it, or run git restore --staged on it."
  exit 1
fi
temp=$(mktemp -d) || plain
{ usual excludesFile ignore; patterns "\${hidden[@]}"; } > "$temp/ignore"
settings=(-c core.excludesFile="$temp/ignore")
if [[ $kind == move ]]; then
  keepUntracked || { rescueUntracked; rm -r "$temp"; plain; }
  { usual attributesFile attributes; patterns "\${names[@]}" | sed 's,.*,& merge=deskhand\\n&/** merge=deskhand,'; } > "$temp/attributes"
  # Git would write a conflict last, and fail half-way. A driver that breaks stops it before it has written anything.
  stop="git merge-file -q %A %O %B || { echo 'Note from the sandbox:' %P 'is protected and has a conflict, so this step was not made. Abort any rebase or cherry-pick. The user can do this themselves, or add the name to sandbox.unprotected.' >&2; rm %A; exit 129; }"
  settings+=(-c core.attributesFile="$temp/attributes" -c merge.deskhand.driver="$stop" -c merge.deskhand.recursive=text)
  settings+=(-c core.sparseCheckout=true -c core.sparseCheckoutCone=false -c sparse.expectFilesOutsideOfPatterns=true)
fi

trap : INT TERM HUP PIPE
mkdir -p "$data/info"
{ echo "$mark"$'\\n/*'; patterns "\${names[@]}" | sed 's/^/!/'; } > "$sparse"
for name in "\${!base[@]}"; do [[ \${index[$name]} ]] && printf '%s\\0' "$name"; done | own update-index -z --skip-worktree --stdin
DESKHAND_IN_GIT=1 "$real" "\${options[@]}" "\${settings[@]}" "$@" 9<&-
status=$?
unflag
rescueUntracked
readIndex
rm -rf "$temp" "$record"

[[ $kind != look ]] && for name in "\${!index[@]}"; do : "\${base[$name]:=none}"; done
left=()
for name in "\${!base[@]}"; do
  [[ \${base[$name]} == "\${index[$name]:-none}" || \${seen[$name]:=$(onDisk "$name")} == "\${index[$name]:-none}" ]] && continue
  printf '%s %s %s\\0' "\${base[$name]}" "\${seen[$name]}" "$name" >> "$record"
  left+=("$name")
done
[[ $left && ($kind == move || $1 == status || $status != 0) ]] &&
  say "protected files on disk are not this commit's: $(printf '%s\\n' "\${left[@]}" | sort | sed '6s/.*/and more/; 6q' | paste -sd ' '). Git here takes them for unchanged. Tell the user, who sees them as changes, and can git restore them or delete those that git no longer tracks."
exit $status
`;
