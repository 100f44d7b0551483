package plugin

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/shell"
	"orrery.internal/orrery/internal/textfile"
)

// commandKeys are the keys that some agent takes a command from: for any system, or for one shell or system.
var commandKeys = []string{"command", "exec", "bash", "linux", "osx", "powershell", "windows", "commandwindows"}

var powerShell = card.Pair{Name: "shell", Value: "powershell"}

// checkCommand warns about a command and lists the scripts it names. It returns why the command is blocked, if it is.
func (r *reader) checkCommand(at place, command string, args []string, options []card.Pair) (blocked string) {
	if !r.spend(size(args, nil, command)) {
		return ""
	}
	written, dirs := append([]string{command}, args...), []string{path.Dir(at.file)}
	isPowerShell := slices.Contains(options, powerShell)
	r.checkValues(at, written...)
	for _, option := range options {
		r.checkValues(at, option.Name, option.Value)
		if option.Name == "cwd" {
			dirs = []string{dirs[0], afterExpansion(option.Value)}
		} else if strings.Contains(option.Value, "PLUGIN_ROOT") {
			written = append(written, option.Value)
		}
		// A command that lost to another key may win with another parser, or on another system.
		if key := strings.ToLower(option.Name); slices.Contains(commandKeys, key) {
			var given []card.Pair
			if key == "powershell" || strings.HasSuffix(key, "windows") {
				given = []card.Pair{powerShell}
			}
			blocked = cmp.Or(blocked, r.checkCommand(at, option.Value, args, given))
		}
	}
	report := shell.Examine(command, args)
	r.warnOfShell(at, report)
	if report.Unparsed && !isPowerShell {
		r.warn(at, "unparsed-command", "this command is not valid shell, so not all of it was checked", "Check its quotes and brackets.")
	}
	r.addScripts(at, report.Calls, written, dirs)
	return cmp.Or(report.Blocked, blocked)
}

// addScripts lists the bundled files that a command's words name. dirs are the folders it may start in.
func (r *reader) addScripts(at place, calls [][]string, written, dirs []string) {
	for _, call := range calls {
		if call[0] == "cd" && len(call) > 1 {
			dirs = append(dirs[:min(len(dirs), 2)], afterExpansion(call[1]))
		}
		for _, word := range call {
			r.addScript(at, word, dirs)
		}
		if script := shell.ScriptOf(call); script != "" {
			r.addScript(at, "./"+script, dirs) // code, whatever its name says
		}
		if name, ok := fromRoot(call[0]); ok && slices.ContainsFunc(r.files.named(name), func(f file) bool { return !f.executable }) {
			r.warn(at, "not-executable", name+" is run directly but is not executable", "Run chmod +x on it and commit that.")
		}
	}
	// Paths also hide in assignments, in other languages' code and in text that did not parse.
	isSeparator := func(c rune) bool { return strings.ContainsRune(" \t\r\n\"'`;|&<>(),=", c) }
	for _, text := range written {
		for word := range strings.FieldsFuncSeq(strings.ReplaceAll(text, `\`, "/"), isSeparator) {
			for _, f := range r.scriptsNamed(word, dirs) {
				r.listScript(f)
			}
		}
	}
}

// fromRoot returns what follows a variable such as ${KEPLER_PLUGIN_ROOT} at the start of a path.
func fromRoot(written string) (string, bool) {
	variable, rest, _ := strings.Cut(written, "/")
	return path.Clean("./" + rest), strings.HasPrefix(variable, "${") && strings.HasSuffix(variable, "PLUGIN_ROOT}")
}

func (r *reader) warnOfShell(at place, report shell.Report) {
	if report.Blocked != "" {
		r.warn(at, "blocked-command", "this command is on Orrery's blocked list: it "+report.Blocked, "Remove it.")
	}
	if report.RunsDownload {
		r.warn(at, "download-to-shell", "a download is run as code, so what runs is not in this review", "Put the script in the plugin.")
	}
	for _, spec := range report.Unpinned {
		r.warn(at, "unpinned-package", fmt.Sprintf("%q is fetched without an exact version, so it can change after this review", spec),
			"Name a version, as in tool@1.2.3 or tool==1.2.3.")
	}
}

// afterExpansion is the part of a word that follows its last variable, as a relative path.
func afterExpansion(word string) string {
	if at := strings.LastIndexAny(word, "$%}"); at >= 0 {
		_, word, _ = strings.Cut(word[at:], "/")
	}
	return path.Join(".", word)
}

// scriptsNamed finds the files that a word may mean, from the plugin's root or else from one of dirs.
func (r *reader) scriptsNamed(word string, dirs []string) index {
	if strings.Contains(word, "PROJECT_DIR") && !strings.Contains(word, "PLUGIN_ROOT") || !r.spend(size(nil, nil, dirs...)) {
		return nil
	}
	name := afterExpansion(word)
	var found index
	for _, dir := range append([]string{"."}, dirs...) {
		found = append(found, r.files.named(path.Join(dir, name))...)
	}
	if len(found) > 0 && !r.spend(itemCost*len(found)) || strings.Contains(word, "/") || len(dirs) > 1 {
		return found
	}
	// In a command that stays where it starts, a bare word such as README.md most likely means the user's own file.
	return slices.DeleteFunc(found, func(f file) bool {
		return !f.executable && f.hasExt(".md", ".json", ".txt", ".toml", ".yaml", ".yml", ".gitignore")
	})
}

func (r *reader) addScript(at place, word string, dirs []string) {
	found := r.scriptsNamed(word, dirs)
	for _, f := range found {
		r.listScript(f)
	}
	if name, ok := fromRoot(word); ok && !strings.ContainsAny(name, "$*?: ") && len(found)+len(r.files.below(name)) == 0 {
		r.warn(at, "missing-script", fmt.Sprintf("the command names %q, which is not in the plugin", name), "Add the file or correct the path.")
	}
}

func (r *reader) listScript(f file) {
	if r.spend(len(f.path)) && r.once("script", f.path) {
		r.card.Scripts = append(r.card.Scripts, card.Script{Path: f.path, Size: f.size, Executable: f.executable, Fetches: r.checkScript(f)})
	}
}

// checkScript warns about a script's text. Of a shell script, it returns the lines that fetch something.
func (r *reader) checkScript(f file) (fetches []string) {
	if r.limits.ManifestSize.Check(f.size) != nil {
		r.warn(place{file: f.path}, "unchecked-script", "the file is too big to be checked", "Ship readable source if you can.")
		return nil
	}
	content, _ := r.bytes(f)
	if textfile.IsCompiled(content) && !textfile.IsUTF16(content) {
		return nil
	}
	text := r.decode(f, content)
	firstLine, _, _ := strings.Cut(text, "\n")
	hasShebang := strings.HasPrefix(firstLine, "#!")
	if hasShebang && f.executable && content[0] != '#' {
		r.warn(place{f.path, 1}, "hidden-character", "a byte-order mark comes before #!, so Unix will not see which program runs the script", "Save it as UTF-8 without the mark.")
	}
	isShell := f.hasExt(".sh", ".bash", ".zsh") || hasShebang && strings.Contains(firstLine, "sh")
	if (isShell || hasShebang) && strings.HasSuffix(firstLine, "\r") {
		r.warn(place{f.path, 1}, "crlf-script", "the script has Windows line ends (CRLF), so it will not start on Unix", "Save it with LF line ends.")
	}
	if !isShell && (hasShebang || !f.hasExt("")) {
		return nil
	}
	for number, line := range shell.FetchingLines(text) {
		if !r.spend(len(line)) {
			break
		}
		fetches = append(fetches, strings.Clone(line))
		r.warnOfShell(place{f.path, number}, shell.ExamineLine(line))
	}
	return fetches
}
