# Sourced by `run` and `test`. Each function installs what is missing, and says so.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

app_packages=(
  git bubblewrap fonts-dejavu-core
  libgl1 libegl1 libgl1-mesa-dri libglx-mesa0 libfontconfig1 libglib2.0-0 libdbus-1-3 libxkbcommon-x11-0
  libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0 libxcb-render-util0 libxcb-shape0
  libxcb-xinerama0
)

say() { printf 'dev3d: %s\n' "$*" >&2; }

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

need_system_packages() {
  command -v apt-get >/dev/null || return 0
  local installed package missing=()
  installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p')
  for package in "$@"; do
    # Newer releases renamed some libraries with a t64 suffix.
    grep -qxF -e "$package" -e "${package}t64" <<<"$installed" || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  say "installing system packages: ${missing[*]}"
  as_root apt-get update -qq >&2
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

need_uv() {
  local tools="$root/build/uv"
  uv=$(command -v uv || echo "$tools/bin/uv")
  "$uv" --version >/dev/null 2>&1 && return 0
  say "installing uv into $tools"
  python3 -c 'import ensurepip' 2>/dev/null || need_system_packages python3-venv
  python3 -m venv "$tools"
  "$tools/bin/python" -m pip install --quiet uv >&2
  uv="$tools/bin/uv"
}

need_environment() {
  need_uv
  local sync=(env -u VIRTUAL_ENV UV_PROJECT_ENVIRONMENT="$root/.venv" "$uv" sync --project "$root" --locked --inexact "$@")
  "${sync[@]}" --check >/dev/null 2>&1 && return 0
  say "installing the locked Python environment into $root/.venv"
  "${sync[@]}" --quiet --compile-bytecode
}
