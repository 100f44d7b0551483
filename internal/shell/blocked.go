package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// The blocked list is Orrery's own: commands that no hook has a reason to run. docs/formats.md repeats it.

var (
	vitalFolders = []string{
		"/", "~", "${HOME}", "/home", "/Users", "/root", "/bin", "/boot", "/dev", "/etc", "/lib", "/opt", "/sbin", "/usr", "/var",
		"/System", "/Library", "/Applications",
	}
	diskPrefixes = []string{"/dev/sd", "/dev/hd", "/dev/vd", "/dev/xvd", "/dev/nvme", "/dev/mmcblk", "/dev/disk", "/dev/rdisk", "/dev/mapper/"}
	powerVerbs   = []string{"shutdown", "reboot", "halt", "poweroff"}
)

const writesDisk = "writes straight to a disk"

func blockedCall(words []string) string {
	name, args := program(words[0]), words[1:]
	onVital := func(letters string) bool {
		return (hasFlag(args, letters) || slices.Contains(args, "--recursive")) && slices.ContainsFunc(args, isVital)
	}
	switch {
	case name == "rm" && (onVital("rR") || slices.Contains(args, "--no-preserve-root")):
		return "deletes the home folder or a system folder"
	case (name == "chmod" || name == "chown") && onVital("R"):
		return "changes the permissions of the home folder or a system folder"
	case name == "mkfs" || strings.HasPrefix(name, "mkfs.") || name == "wipefs",
		name == "diskutil" && len(args) > 0 && strings.HasPrefix(strings.ToLower(args[0]), "erase"):
		return "formats a disk"
	case (name == "shred" || name == "tee") && slices.ContainsFunc(args, isDisk),
		name == "dd" && slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "of=") && isDisk(arg[3:]) }):
		return writesDisk
	case slices.Contains(powerVerbs, name),
		name == "systemctl" && slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(powerVerbs, arg) }):
		return "shuts the machine down"
	}
	return ""
}

func isVital(word string) bool {
	if strings.HasSuffix(word, "/*") {
		word = word[:len(word)-1]
	}
	return slices.Contains(vitalFolders, path.Clean(word))
}

func isDisk(word string) bool {
	return slices.ContainsFunc(diskPrefixes, func(prefix string) bool { return strings.HasPrefix(path.Clean(word), prefix) })
}

func blockedRedirect(redirect *syntax.Redirect) string {
	if strings.Contains(redirect.Op.String(), ">") && isDisk(render([]*syntax.Word{redirect.Word})[0]) {
		return writesDisk
	}
	return ""
}

// blockedFunction finds a function that pipes itself into itself.
func blockedFunction(function *syntax.FuncDecl) string {
	body, isBlock := function.Body.Cmd.(*syntax.Block)
	if !isBlock || function.Name == nil {
		return ""
	}
	callsItself := func(statement *syntax.Stmt) bool {
		call, ok := statement.Cmd.(*syntax.CallExpr)
		return ok && len(call.Args) > 0 && call.Args[0].Lit() == function.Name.Value
	}
	for _, statement := range body.Stmts {
		if pipe, ok := statement.Cmd.(*syntax.BinaryCmd); ok && pipe.Op == syntax.Pipe && callsItself(pipe.X) && callsItself(pipe.Y) {
			return "starts processes without end"
		}
	}
	return ""
}
