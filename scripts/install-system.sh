#!/bin/sh
# Installs Pango and the fonts that bulletins need or, without the right to, prints the command that does.
set -eu

present() {
    for family in "Noto Sans" "Noto Sans CJK SC"; do
        [ -n "$(fc-list "$family" 2>/dev/null)" ] || return 1
    done
    if command -v brew >/dev/null; then
        brew list pango >/dev/null 2>&1
    else
        PATH="$PATH:/sbin:/usr/sbin" ldconfig -p | grep -q libpangoft2 &&
            PATH="$PATH:/sbin:/usr/sbin" ldconfig -p | grep -q libharfbuzz-subset
    fi
}

present && exit 0

if command -v apt-get >/dev/null; then
    install="apt-get update -q && DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends"
    install="$install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 libgomp1"
    install="$install fontconfig fonts-noto-core fonts-noto-cjk"
elif command -v dnf >/dev/null; then
    install="dnf install -y pango fontconfig google-noto-sans-fonts google-noto-sans-cjk-fonts"
elif command -v brew >/dev/null; then
    exec brew install pango libomp font-noto-sans font-noto-sans-cjk
else
    echo "Bulletins need Pango and the fonts Noto Sans and Noto Sans CJK; install any that is missing." >&2
    exit 0
fi

if [ "$(id -u)" = 0 ]; then
    sh -c "$install"
elif sudo -n true 2>/dev/null; then
    sudo sh -c "$install"
else
    printf 'Bulletins need Pango and fonts. Run this, then try again:\n\n  sudo sh -c "%s"\n\n' "$install" >&2
    exit 1
fi
