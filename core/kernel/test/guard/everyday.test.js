import { expect, test } from 'vitest';
import defaults from '../../../../config/defaults.json';
import { guardWith, lines } from './support.js';

// These lines are only read, never run.
const guard = guardWith({ blockedCommands: defaults.blockedCommands });

test.for([
  [
    'bash',
    lines`
    npm run format && npm init -y && git init
    git log --format='%h %s' | head; git format-patch -1
    npx prettier --write . && cargo fmt; dotnet format; ruff format .
    eval "$(ssh-agent -s)" && ssh-add -l
    eval "$(pyenv init -)"; eval "$(starship init bash)"
    source .venv/bin/activate && python -m pytest -k "mount or init"
    . ~/.nvm/nvm.sh && nvm use 20 && npm run format
    ./scripts/format.sh; ./init.sh; bash scripts/init.sh format
    uv run format; poetry run pytest; make format; terraform init
    docker run --rm --net host --mount type=bind,src=.,dst=/w image
    grep -rn sudo . | grep -v passwd; cat /etc/passwd; man mount
    date +%Y-%m-%d; dd=1; echo $dd; net=2 sc=3 env
    find . -name '*.c' -print0 | xargs -0 -P $(nproc) clang-format -i
    find . -name init -exec cat {} +
    ls | xargs -I{} sh -c "grep -c format {}"
    find . -name '*.c' -exec sh -c 'cd src && grep -l init {}' \;
    git ls-files | parallel grep -c mount {}
    for f in *; do "$f" --version; done
    for t in tests/*.sh; do bash "$t"; done
    while IFS= read -r line; do echo "$line" | grep init; done < list
    $PYTHON -m pip install -e . && $\{CC:-cc} -o main main.c
    cd "$(git rev-parse --show-toplevel)" && git commit -m "Handle init and shutdown"
    git commit -m "$(cat <<'E'⏎Don't mount twice (see init)⏎E⏎)"
    python3 - <<'E'⏎format(1)⏎net = 2⏎E
    cat > notes.md <<E⏎mount and init, on $(date)⏎E
    node -e "require('net').createServer()"; awk '{ print $1 }' f; sed -i 's/su/do/' f
    psql -c "select format('%s', 1)"
    cat init.sh | bash; $EDITOR format.py net.c
    trap 'code=$?' EXIT; init() { echo ready; }; init
    trap 'echo shutdown' EXIT; set -euo pipefail; export PATH="$HOME/bin:$PATH"; echo init
    timeout 60 npm test -- --grep init 2>&1 | tail -20
    command -v sudo >/dev/null && echo found
    echo 'alias x="sudo -i"' >> notes; PAGER=cat git log --grep reboot
    arr=(init mount); for a in "$\{arr[@]}"; do echo "$\{a%t}" $((1 + 2)); done
  `,
  ],
  [
    'pwsh',
    lines`
    Get-ChildItem | Where-Object { $_.Name -like '*init*' } | Format-Table -AutoSize
    npm run format; git init; .\init.ps1
    $net = 5; $h = @{ format = 'json'; init = 1 }; "$net format"
    Get-Date -Format 'yyyy-MM-dd'; [System.Net.Dns]::GetHostName()
    switch ($a) { init { Write-Host 'net' } default { 1 } }
    foreach ($f in Get-ChildItem) { if ($f.Length -gt 1kb) { echo format } else { echo net } }
  `,
  ],
  [
    'cmd',
    lines`
    npm run format && echo net & dir /b | findstr init
    if exist format (echo net) else (echo reg)
    for %f in (init format) do echo %f
  `,
  ],
])('everyday %s commands pass the default blocklist', ([shell, all]) => {
  expect(all.filter((line) => guard.verdict(line, { shell }) !== 'allow')).toEqual([]);
});
