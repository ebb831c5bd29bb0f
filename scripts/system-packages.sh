#!/bin/sh
# Installs the named programs and libraries if they are missing, or prints the line that does.
set -eu

debian="" brew=""
for program in "$@"; do
    case "$program" in
    pango)
        .venv/bin/python -c 'import weasyprint' >/dev/null 2>&1 && continue
        debian="$debian libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 fonts-dejavu-core"
        brew="$brew pango" ;;
    pdftotext)
        command -v pdftotext >/dev/null && continue
        debian="$debian poppler-utils" brew="$brew poppler" ;;
    *)
        command -v "$program" >/dev/null && continue
        debian="$debian $program" brew="$brew $program" ;;
    esac
done
[ -n "$debian" ] || exit 0

if [ "$(uname)" = Darwin ]; then
    install_command="brew install$brew"
else
    install_command="sudo apt-get install$debian"
    sudo=""
    [ "$(id -u)" = 0 ] || sudo="sudo -n"
    if command -v apt-get >/dev/null && $sudo true 2>/dev/null; then
        $sudo apt-get update -qq
        # shellcheck disable=SC2086 # the names are meant to split
        $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $debian >/dev/null
        exit 0
    fi
fi
printf 'Type this line, then run make again:\n\n    %s\n\n' "$install_command" >&2
exit 1
