# shellcheck shell=bash
# Sourced by the other scripts: moves to the project's root, and installs what is missing.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Installs those of the given Debian packages that are missing.
need_packages() {
  local package missing=() as_root=()
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu, so nothing is installed for you. You need: $*" >&2
    return
  fi
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing${as_root[*]:+ with sudo}: ${missing[*]}" >&2
  "${as_root[@]}" apt-get -o DPkg::Lock::Timeout=300 update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -o DPkg::Lock::Timeout=300 install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

need_build_packages() {
  # Any version of Boost will do, and Debian's packages of them exclude each other.
  [[ -d /usr/include/boost/math ]] || set -- libboost-dev "$@"
  need_packages g++ ca-certificates cmake esbuild ninja-build libcli11-dev libfmt-dev libjs-chart.js libprotozero-dev \
    libre2-dev libsqlite3-dev libutf8proc-dev libxxhash-dev libyaml-dev rapidjson-dev zlib1g-dev "$@"
}

# What the tests of the report's page drive.
need_browser() {
  command -v "${ONWARD_BROWSER:-chromium}" >/dev/null || need_packages chromium
  need_packages fonts-dejavu-core fonts-liberation
}

# Puts the page's linter, formatter and type checker in web/node_modules.
need_node_tools() {
  local stamp=web/node_modules/installed
  cmp -s web/package-lock.json "$stamp" && return
  command -v npm >/dev/null || need_packages nodejs npm
  echo "Installing into web/node_modules" >&2
  npm ci --prefix web --ignore-scripts --no-audit --no-fund --loglevel=error >/dev/null
  cp web/package-lock.json "$stamp"
}

# Puts the Python tools that the given files list in build/venv.
need_python_tools() {
  local file stamp
  for file; do
    stamp=build/venv/installed-${file//\//-}
    cmp -s "$file" "$stamp" && continue
    need_packages python3 python3-venv ca-certificates
    echo "Installing into build/venv: $(xargs <"$file")" >&2
    [[ -x build/venv/bin/pip ]] || python3 -m venv build/venv
    build/venv/bin/pip install --quiet --disable-pip-version-check -r "$file"
    cp "$file" "$stamp"
  done
}

# Puts PyTorch, and what the examples use beside it, in build/torch.
need_torch() {
  local stamp=build/torch/installed
  cmp -s tests/requirements-torch.txt "$stamp" && return
  echo "Installing into build/torch: $(xargs <tests/requirements-torch.txt)" >&2
  rm -rf build/torch
  if command -v micromamba >/dev/null; then
    # PyPI's build is for CUDA, and takes several GB more.
    micromamba create --quiet --yes --prefix "$PWD/build/torch" --channel conda-forge python=3.12 pip \
      "pytorch-cpu=$(sed -n 's/^torch==//p' tests/requirements-torch.txt)" >/dev/null
  else
    python3 -m venv build/torch
  fi
  build/torch/bin/pip install --quiet --disable-pip-version-check -r tests/requirements-torch.txt
  cp tests/requirements-torch.txt "$stamp"
}

# Puts Apptainer in build/apptainer. Debian 12 has no package of it.
need_apptainer() {
  [[ ! -x build/apptainer/bin/apptainer ]] && command -v micromamba >/dev/null || return 0
  echo "Installing into build/apptainer" >&2
  micromamba create --quiet --yes --prefix "$PWD/build/apptainer" --channel conda-forge apptainer=1.4 >/dev/null
}
