# shellcheck shell=bash
# Sourced by the other scripts: moves to the project's root, and installs what is missing.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Every checkout on this machine shares this folder. It is safe to delete.
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/onward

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
  need_packages g++ ca-certificates ccache cmake esbuild ninja-build libcli11-dev libeigen3-dev libfmt-dev libjs-chart.js \
    liblbfgspp-dev libprotozero-dev libre2-dev libsqlite3-dev libutf8proc-dev libxxhash-dev libyaml-dev \
    rapidjson-dev zlib1g-dev "$@"
}

configure() { # PRESET [CMAKE ARGUMENTS]
  ONWARD_DOWNLOADS=${ONWARD_DOWNLOADS:-$CACHE/downloads} cmake --log-level=WARNING --preset "$@" >/dev/null
}

# Makes the path $1 a link to a folder in the cache, and sets `cached` to that folder. The other arguments are the key:
# they must hold all that decides the folder's contents. Folders that have not been used for 30 days are deleted.
link_to_cache() {
  cached=$CACHE/tools/${1##*/}-$(sha256sum <<<"${*:2}" | cut -c -16)
  mkdir -p "$cached" "${1%/*}"
  touch "$cached"
  find "$CACHE/tools" -mindepth 1 -maxdepth 1 -mtime +30 -exec rm -rf {} +
  [[ -L $1 ]] || rm -rf "$1"
  ln -sfn "$cached" "$1"
}

python_in_use() { python3 -c 'import sys; print(sys.base_prefix, sys.version)'; }

# What the tests of the report's page drive.
need_browser() {
  command -v "${ONWARD_BROWSER:-chromium}" >/dev/null || need_packages chromium
  command -v "${ONWARD_FIREFOX:-firefox-esr}" >/dev/null || need_packages firefox-esr
  need_packages fonts-dejavu-core fonts-liberation
  need_node_tools
}

# Puts the page's linter, formatter, type checker and axe-core in web/node_modules. npm has a cache of its own.
need_node_tools() {
  local stamp=web/node_modules/installed
  cmp -s web/package-lock.json "$stamp" && return
  command -v npm >/dev/null || need_packages nodejs npm
  echo "Installing into web/node_modules" >&2
  npm ci --prefix web --prefer-offline --ignore-scripts --no-audit --no-fund --loglevel=error >/dev/null
  cp web/package-lock.json "$stamp"
}

# Puts the Python tools that the given files list in build/venv.
need_python_tools() {
  local file stamp cached
  need_packages python3 python3-venv ca-certificates
  link_to_cache build/venv "$(python_in_use)" "$(cat {bench,scripts,tests}/requirements.txt tests/requirements-{trackers,notebook}.txt)"
  for file; do
    stamp=$cached/installed-${file//\//-}
    cmp -s "$file" "$stamp" && continue
    echo "Installing into build/venv: $(xargs <"$file")" >&2
    [[ -x $cached/bin/pip ]] || python3 -m venv "$cached"
    "$cached/bin/pip" install --quiet --disable-pip-version-check -r "$file"
    cp "$file" "$stamp"
  done
}

# Puts PyTorch, and what the examples use beside it, in build/torch.
need_torch() {
  local cached python=python=3.12
  link_to_cache build/torch "$python" "$(command -v micromamba || python_in_use)" "$(<tests/requirements-torch.txt)"
  [[ ! -e $cached/installed ]] || return 0
  echo "Installing into build/torch: $(xargs <tests/requirements-torch.txt)" >&2
  rm -rf "$cached"
  if command -v micromamba >/dev/null; then
    # PyPI's build is for CUDA, and takes several GB more.
    micromamba create --quiet --yes --prefix "$cached" --channel conda-forge "$python" pip \
      "pytorch-cpu=$(sed -n 's/^torch==//p' tests/requirements-torch.txt)" >/dev/null
  else
    python3 -m venv "$cached"
  fi
  "$cached/bin/pip" install --quiet --disable-pip-version-check -r tests/requirements-torch.txt
  touch "$cached/installed"
}

# Installs packages from conda-forge into the folder $1, unless the cache has them.
need_conda_packages() {
  local cached
  link_to_cache "$1" "${*:2}"
  [[ ! -e $cached/installed ]] || return 0
  echo "Installing into $1" >&2
  rm -rf "$cached"
  micromamba create --quiet --yes --prefix "$cached" --channel conda-forge "${@:2}" >/dev/null
  touch "$cached/installed"
}

# Puts Apptainer in build/apptainer. Debian 12 has no package of it.
need_apptainer() {
  command -v micromamba >/dev/null || return 0
  need_conda_packages build/apptainer apptainer=1.4
}

# Installs a container runtime, and puts Kubernetes and etcd in build/kubernetes. Debian has no package of its servers.
need_kubernetes() {
  command -v micromamba >/dev/null || return 0
  # A machine that has Docker may have these two under other package names.
  command -v containerd >/dev/null || need_packages containerd
  command -v runc >/dev/null || need_packages runc
  need_packages busybox-static containernetworking-plugins iproute2 openssl
  need_conda_packages build/kubernetes kubernetes-server=1.34 kubernetes-client=1.34 etcd
}

# The commit whose interface and run folders today's binary must keep.
RELEASED_COMMIT=08794a9339b3282fb6afcf4d67d97f7bfbacacc9

# Puts the source of that commit in build/released/source, and its binary in build/released/onward. The binary is not
# optimised, so that it is quicker to build.
need_released_binary() {
  local cached
  git cat-file -e "$RELEASED_COMMIT" 2>/dev/null || return 0
  link_to_cache build/released "$RELEASED_COMMIT"
  [[ ! -e $cached/onward ]] || return 0
  echo "Building the released binary in build/released" >&2
  git archive --prefix=source/ "$RELEASED_COMMIT" | tar -x -C "$cached"
  cmake -G Ninja -S "$cached/source" -B "$cached/out" --log-level=WARNING -DCMAKE_BUILD_TYPE=None >/dev/null
  cmake --build "$cached/out" --target onward >/dev/null
  mv "$cached/out/onward" "$cached"
  rm -r "$cached/out"
}

# Builds the wheel into build/wheels. Its compiler and the depth of its build folder are those of build/,
# so ccache has every object file already.
build_wheel() {
  rm -rf build/wheels
  CC=${CC:-cc} CXX=${CXX:-c++} ONWARD_DOWNLOADS=${ONWARD_DOWNLOADS:-$CACHE/downloads} \
    build/venv/bin/pip wheel --quiet --disable-pip-version-check \
    --no-build-isolation --no-deps --wheel-dir build/wheels --config-settings=build-dir=build-wheel \
    --config-settings=cmake.define.CMAKE_PROJECT_INCLUDE="$PWD/cmake/Ccache.cmake" \
    ${CI:+--config-settings=cmake.define.ONWARD_WERROR=ON} .
}
