import { lines } from './support.js';

/** Bash runs the stand-in for each of these. They start in a folder that holds `bin/mark`. */
export const RUNS = {
  'lists and compound commands': lines`
    mark
    true⏎mark
    true; mark
    true && mark
    false || mark
    true | mark
    true |& mark
    mark & wait
    ! mark
    time mark
    (mark)
    { mark; }
    if mark; then :; fi
    if false; then :; elif true; then mark; fi
    while mark; do break; done
    until true; do :; done; mark
    for i in 1; do mark; done
    for ((i = 0; i < 1; i++)); do mark; done
    case a in b) ;; a) mark ;; esac
    select i in a; do mark; break; done <<< 1
    coproc mark; wait
    A=1 mark
    >/dev/null mark
    echo a # comment⏎mark
    mark⏎fi
  `,
  functions: lines`
    f() { mark; }; f
    function f { "$@"; }; f mark
    f() { shift; $1; }; f a mark
    f() { $x; }; x=mark; f
    f() { x=mark; }; x=true; f; $x
    f() { [ $1 = a ] && f mark || $1; }; f a
    false && mark() { :; }; mark
    (mark() { :; }); mark
    mark() { :; }; unset -f mark; mark
    mark() { :; }; command mark
    mark() { :; }; sh -c mark
    f() { mark; }; export -f f; bash -c f
    command_not_found_handle() { mark; }; no-such-program
  `,
  substitutions: lines`
    echo $(mark)
    echo ´mark´
    echo ´echo \´mark\´´
    echo "a $(echo "$(mark)")"
    cat <(mark)
    echo > >(mark); wait $!
    x=$(mark)
    x=(a $(mark))
    x=(a $(mark))b
    echo $\⏎(mark)
    x[$(mark)0]=1
    export x=$(mark)
    echo $\{u:-$(mark)}
    echo "$\{u:-'$(mark)'}"
    echo $\{PATH/a/$(mark)}
    echo $(($(mark) 1))
    (( $(mark) 1 ))
    [[ -n $(mark) ]]
    [[ a =~ $(mark) ]]
    case $(mark) in *) ;; esac
    case a in $(mark)) ;; esac
    for i in $(mark); do :; done
    : > /dev/null$(mark)
    cat <<< $(mark)
    cat <<E⏎$(mark)⏎E
    cat <<-E⏎⇥´mark´⏎⇥E
    echo {a,$(mark)}
    echo [$(mark)a]
    echo $"$(mark)"
    echo $(( '$(mark)' ))
    let 'a[$(mark)0]'
    x='a[$(mark)0]'; echo $((x))
    [[ 'a[$(mark)0]' -eq 1 ]]
    test -v 'a[$(mark)0]'
    printf -v 'a[$(mark)0]' x
    declare -a 'x=($(mark))'
    x='$(mark)'; echo $\{x@P}
    PS4='$(mark)'; set -x; :
    compgen -W '$(mark)' a
  `,
  'spellings of a name': lines`
    "mark"
    'ma'"rk"
    m\ar\k
    ma\⏎rk
    $'\x6d\141rk'
    $'mark\0x'
    $"mark"
    ma""rk
    bin/mark
    ./bin/../bin//mark
    "$PWD"/bin/mark
    $(pwd)/bin/mark
    {mark,x}
    {,mark}
    m{a,b}rk
    {m..m}ark
    {env,{mark,x}}
    bin/m?rk
    bin/ma*
    bin/*
    bin/[m]ark
    bin/????
    ma$\{unset}rk
    ma$(true)rk
    mark$\{IFS}x
    $unset mark
  `,
  variables: lines`
    x=mark; $x
    a=ma b=rk; $a$b
    x=ma; x+=rk; "$x"
    x='env mark'; $x
    x=(env mark); "$\{x[@]}"
    x=(true mark); $\{x[1]}
    export x=mark; sh -c '$x'
    x=mark sh -c '$x'
    declare "x=mark"; $x
    x=mark; false && x=true; $x
    x=mark; (x=true); $x
    x=mark; x=true | :; $x
    x=mark; x=true :; $x
    x=true; for i in 1 2; do $x; x=mark; done
    for x in true mark; do $x; done
    for x in bin/m*; do $x; done
    set -- mark; "$@"
    $\{u:-mark}
    : $\{u:=mark}; $u
    x=MARK; $\{x,,}
    x=markX; $\{x%X}
    x=mork; $\{x/o/a}
    x=amarks; $\{x:1:4}
    x=mark; y=x; $\{!y}
    declare -n y=x; x=true; y=mark; $x
    IFS=,; x=mark,a; $x
    read x <<< mark; $x
    printf -v x %s%s ma rk; $x
    echo mark; $_
    $(echo mark)
    $(printf 'm%sk' ar)
    $(which mark)
    $(basename /a/mark)
    $(echo mark a)/true
    x='bin/m?rk'; $x
    trap 'x=mark' DEBUG; x=true; $x
  `,
  wrappers: lines`
    env mark
    env -u A -- B=1 mark
    /usr/bin/env -S 'A=1 mark'
    env -vSmark
    env -S $'mark\r'
    command -- mark
    builtin command mark
    exec -a x mark
    nohup mark
    nice -n 5 mark
    nice -5 mark
    timeout -s KILL 50 mark
    timeout --sig KILL --preserve-status 50 mark
    timeout $unset 50 mark
    stdbuf -o L mark
    setsid -w mark
    ionice -c 3 mark
    flock lock mark
    flock lock -c 'true; mark'
    script -qc mark /dev/null
    env nice timeout 50 nohup mark
    jobs -x mark
    echo a | xargs mark
    echo a | xargs -n 1 -P2 mark
    echo mark | xargs env
    echo mark | xargs -I{} env {}
    echo mark | xargs -i sh -c {}
    find . -maxdepth 0 -exec mark {} \;
    find . -maxdepth 0 -exec true {} + -exec mark \;
    find bin -name mark -exec {} \;
    git -c alias.x='!mark' x
  `,
  'code for a shell or a builtin': lines`
    sh -c mark
    sh bin/mark
    . mark
    bash -ec 'true; mark'
    bash -o pipefail -c -- mark
    bash --norc -c '"$0"' mark
    sh -c '"$@"' sh mark
    sh -c "sh -c 'ma\"\"rk'"
    eval mark
    eval 'true;' "ma"'rk'
    eval "$(echo mark)"
    trap mark EXIT
    trap '$x' EXIT; x=mark
    shopt -s expand_aliases; alias x=mark⏎x
    shopt -s expand_aliases; alias e=env⏎e mark
    hash -p bin/mark x; x
    mapfile -C mark -c 1 <<< a
    echo mark | sh
    echo -e 'true\n\x6dark' | bash -s
    printf '%s\n' true mark | cat | bash -
    { echo true; echo mark; } | sh
    echo mark | grep a | sh
    echo mark | env bash /dev/stdin
    echo mark | (sh)
    sh <<< mark
    sh <<'E'⏎mark⏎E
    sh <<E⏎echo \$(mark)⏎E
    sh 3<<< mark <&3
    exec <<< mark; sh
    source <(echo mark)
    . /dev/stdin <<< mark
    bash <(echo mark)
    echo mark > >(sh); wait $!
    echo mark > a.sh; sh a.sh
    cat > b.sh <<'E'⏎#!/bin/sh⏎mark⏎E⏎chmod +x b.sh; ./b.sh
    echo mark | tee c.sh; . ./c.sh
    BASH_ENV='$(mark)' bash -c :
    env 'BASH_FUNC_f%%=() { mark; }' bash -c f
  `,
};

/** These only mention it, and even the strict setting lets them run. */
export const MENTIONS = lines`
  echo mark
  echo 'a; mark' "b && mark"
  echo '$(mark)' "\$(mark)" \´mark\´
  true # mark
  true # $(mark)
  cat <<'E'⏎$(mark)⏎mark⏎E
  cat <<E⏎mark⏎E
  cat <<< mark
  grep -r mark . | head -1
  ls bin/mark > mark.txt
  x=mark; echo $x
  x=mark; x=true; $x
  for mark in mark; do echo $mark; done
  case mark in mark) ;; esac
  [[ mark == mark ]]
  which mark; type mark; command -v mark
  env A=mark true mark
  timeout 50 echo mark
  timeout -s KILL "$\{T:-50}" echo mark
  echo mark | xargs echo
  find . -name mark -exec echo {} \;
  sh -c 'echo mark' mark
  eval echo mark
  echo 'echo mark' | sh
  f() { "$@"; }; f echo mark
  mark() { :; }; mark
  main() { mark; }; mark() { :; }; main
  echo mark > d.sh; cat d.sh
  $HOME/bin/other mark
  "$(dirname "$0")"/other mark
  marker; remark; mark-down; mark_it; bin/mark/other
  ./mark.sh; ./mark.py
  echo {a..z}{a..z}{a..z} mark > /dev/null
`;
