# shellcheck shell=bash
# Completion for onnxscope. It asks the program for its subcommands and flags.

_onnxscope() {
    local word=$2 previous=$3 help subcommands choices words=()
    help=$("$1" --help 2>/dev/null) || return
    subcommands=$(sed -n '/^Subcommands:/,$ s/^  \([a-z]*\) .*/\1/p' <<<"$help")
    if ((COMP_CWORD > 1)) && grep -qxF -- "${COMP_WORDS[1]}" <<<"$subcommands"; then
        help=$("$1" "${COMP_WORDS[1]}" --help)
    fi
    choices=$(awk -v flag="$previous" '$1 == flag && $2 ~ /\|/ { gsub(/\|/, " ", $2); print $2 }' <<<"$help")

    if [ -n "$choices" ]; then
        mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
    elif [[ $word == -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$(sed -n 's/^  \(-.,\)\?\(--[a-z0-9-]*\).*/\2/p' <<<"$help")" -- "$word")
    elif ((COMP_CWORD == 1)); then
        mapfile -t words < <(compgen -W "$subcommands" -- "$word")
        mapfile -t COMPREPLY < <(compgen -f -- "$word")
        COMPREPLY+=("${words[@]}")
    fi
}

# With nothing to offer, the shell completes file names.
complete -o default -o filenames -F _onnxscope onnxscope
