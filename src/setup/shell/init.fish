# Runs the commands that test, build or lint through `aictx run`. Just before such a command, a
# function of its name is defined, and just after it that is removed. Where a function
# will not do, as for a path, the line is changed when Enter is pressed.

function __aictx_is_enabled
    set -l folder $PWD
    while test -n "$folder" -a "$folder" != "$HOME"
        test -d $folder/.aictx -o -d $folder/.git/aictx -o -f $folder/.git; and return 0
        set folder (string replace -r '/[^/]*$' '' -- $folder)
    end
    return 1
end

function __aictx_is_candidate -a program text
    switch (string replace -r '.*/' '' -- $program)
        case @PROGRAMS@
            return 0
        case @DRIVERS@
        case '*'
            string match -q '*/*' -- $program; or return 1
            set text $program
    end
    switch $text
        case @WORDS@
            return 0
    end
    string match -qr '^make( +[-0-9]\S*| +all| +-C +\S+)* *$|^\S+ [tbc]( |$)' -- $text
end

# Matches up to where a program's name begins. Quotes, escapes and comments are passed over.
set -g __aictx_start (string join '' \
    '(?:"(?:\\\\[\s\S]|[^"\\\\])*"|\'(?:\\\\[\s\S]|[^\'\\\\])*\'|\\\\[\s\S]|(?<!\S)#.*)(*SKIP)(*FAIL)|' \
    '(?:^|[;|&\n])\s*(?:(?:and|or|not|time|begin|if|while|\w+=(?:"[^"]*"|\'[^\']*\'|[^\s"\'(\\\\]*)) +)*')

# Adds the programs of a line that may test, build or lint to `__aictx_found`.
function __aictx_add -a line is_alias
    for text in (string match -rag -- $__aictx_start'(?=([\w./+~-]+(?:[ <>][^;|&\n]*|(?=[;|&\n]|$))))' $line)
        set -l program (string match -r -- '^[^ <>]+' $text)
        if __aictx_is_candidate $program $text
            set -a __aictx_found $program
        else if test -z "$is_alias"; and functions -q -- $program
            # An alias is a function, whose description has its text.
            set -l meaning (functions -Dv -- $program | string replace -rf '^alias \S+?[ =]' '')
            __aictx_add (string replace -- $program "$meaning" $text) yes
        end
    end
end

function __aictx_find -a line
    set -g __aictx_found
    __aictx_add $line
    set -q __aictx_found[1]; and test -x $__aictx_program; or return 1
    __aictx_is_enabled; or string match -qr '\bcd ' -- $line
end

# A function cannot run in the background, Ctrl-C in one does not end the rest of the line, and it
# would be the answer to where a program is.
function __aictx_can_wrap -a line
    not string match -qr '[;\n]|\|\||[^&>|]&(\s|$)|(^|[\s(])type ' -- $line
end

function __aictx_before --on-event fish_preexec -a line
    if set -q __aictx_typed
        builtin history delete --exact --case-sensitive -- $line
        builtin history append -- $__aictx_typed
        set -e __aictx_typed
    end
    # Enter may have searched this line already, and found nothing.
    test "$line" != "$__aictx_searched"; and __aictx_can_wrap $line; and __aictx_find "$line"; or return
    for program in $__aictx_found
        # An earlier command of the line may put a missing program on the path.
        command -q -- $program; or not string match -q -- "$program*" $line; or continue
        if not string match -q '*/*' -- $program; and not functions -q -- $program
            set -ga __aictx_wrapped $program
            eval "function $program; __aictx_run $program \$argv; end"
        end
    end
end

# The arguments are spelled out, since `jobs` shows them. The job itself must not run in `eval`,
# which holds piped output back.
function __aictx_run
    set -l runner command
    command -q -- $argv[1]; and set runner "$__aictx_name run --auto --"
    eval "function __aictx_job; $runner "(string escape -- $argv | string join ' ')"; end"
    __aictx_job
end

function __aictx_after --on-event fish_postexec
    set -q __aictx_wrapped[1]; and functions -e -- $__aictx_wrapped
    set -g __aictx_wrapped
    set -g __aictx_searched
end

function __aictx_enter
    set -l typed (commandline | string collect)
    set -l pattern '*'
    __aictx_can_wrap $typed; and set pattern '*/*'
    string match -q $pattern -- $typed; and commandline --is-valid; or return 0
    if not __aictx_find $typed
        set -g __aictx_searched $typed
        return 0
    end
    set -l line $typed
    set -l prefix (string replace -ar '[\\\\$]' '\\\\$0' -- "$__aictx_name run --auto -- ")
    for program in (string match $pattern -- $__aictx_found)
        # An earlier command of the line may make the file, or make it executable.
        set -l file (string replace -r '^~/' $HOME/ -- $program)
        if string match -q '*/*' -- $file
            test -d $file; or string match -q -- '*/' $file; and continue
        end
        functions -q -- $program; and continue
        if command -q -- $file; or not string match -q -- "$program*" $typed
            set -l name (string escape --style=regex -- $program)
            set line (string replace -ar -- $__aictx_start'\K(?='$name'([\s;|&<>]|$))' $prefix $line | string collect)
        end
    end
    test "$line" = "$typed"; and return 0
    # Only fish 4 can add the typed line to the history. One that starts with a space stays out.
    if not string match -q '3.*' -- $version; and not string match -q ' *' -- $typed
        set -g __aictx_typed $typed
    end
    commandline -r -- $line
end

# Other programs bind Enter too, so this waits for the first prompt and keeps what they have bound.
function __aictx_bind --on-event fish_prompt
    functions -e __aictx_bind
    for mode in default insert
        set -l bound (bind -M $mode \r 2>/dev/null)[-1]
        if test -n "$bound"; and not string match -q '*__aictx_enter*' -- $bound
            eval (string replace -r -- '^bind( --preset)?((?: -[Mm] \S+)* \S+)' 'bind$2 __aictx_enter' $bound)
        end
    end
end

status is-interactive; and set -gx AICTX_SHELL fish
set -g __aictx_program @AICTX@
set -g __aictx_name (command -q aictx; and echo aictx; or string escape -- $__aictx_program)
