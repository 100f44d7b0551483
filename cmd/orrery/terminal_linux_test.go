package main

import (
	"bufio"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"

	"orrery.internal/orrery/internal/clienttest"
)

// converse runs orrery on a terminal. The dialogue alternates between a prompt to wait for and its answer.
func (u user) converse(env []string, args []string, dialogue ...string) (screen string, code int) {
	command := u.command("orrery", args...)
	command.Env = append(command.Env, env...)
	terminal, err := pty.StartWithSize(command, &pty.Winsize{Rows: 40, Cols: 60})
	must(u.t, err)
	defer terminal.Close()
	var shown strings.Builder
	for output := bufio.NewReader(terminal); ; {
		b, err := output.ReadByte()
		if err != nil {
			break
		}
		if shown.WriteByte(b); len(dialogue) > 0 && strings.HasSuffix(shown.String(), dialogue[0]) {
			_, err = io.WriteString(terminal, dialogue[1])
			must(u.t, err)
			dialogue = dialogue[2:]
		}
	}
	_ = command.Wait()
	if len(dialogue) > 0 {
		u.t.Fatalf("%q was never asked:\n%s", dialogue[0], &shown)
	}
	return shown.String(), command.ProcessState.ExitCode()
}

func TestOnATerminalItAsks(t *testing.T) {
	files := release("one")
	files[".kepler-plugin/plugin.json"] = `{"name": "lint", "settings": {"rows": {"type": "number", "required": true}}}`
	u, install := newUser(t), []string{"install", clienttest.Folder(t, "lint", files)}
	const question = "of the files: "

	for _, no := range []string{"\n", "n\n", "\x04", "\x03"} {
		screen, code := u.converse([]string{"NO_COLOR=1"}, install, question, no)
		if code != 1 || len(u.list()) != 0 || strings.Contains(screen, "\x1b[") {
			t.Fatalf("after %q: exit code %d\n%q", no, code, screen)
		}
	}
	screen, code := u.converse(nil, install, question, "d\n", question, "Y\n", " > ", "many\n", " > ", "7\n")
	for _, want := range []string{"\x1b[36m${KEPLER_PLUGIN_ROOT}/run.sh", "+echo one", "rows must be a number"} {
		if code != 0 || !strings.Contains(screen, want) {
			t.Fatalf("exit code %d, and no %q in:\n%s", code, want, screen)
		}
	}
	if state, _ := os.ReadFile(u.home + "/.kepler/plugins.json"); !strings.Contains(string(state), `"7"`) {
		t.Fatalf("the setting is not in:\n%s", state)
	}
}

func TestOnATerminalAReviewerIsShownTheDifferenceAndAsked(t *testing.T) {
	u, admin := withLint(t, "--review all")
	const question = "[N]o: "
	approve, purge := strings.Fields("admin approve lint@tools --version 1.0.0"), strings.Fields("admin purge lint@tools --version 1.0.0")
	for _, step := range []struct {
		args         []string
		answer, says string
		code         int
		state        string
	}{{approve, "\n", "+echo one", 1, "held"}, {approve, "y\n", "Changed powers", 0, "live"}, {purge, "n\n", "cannot be undone", 1, "live"}, {purge, "y\n", "Purged", 0, "revoked"}} {
		screen, code := u.converse(admin, step.args, question, step.answer)
		if code != step.code || !strings.Contains(screen, step.says) {
			t.Fatalf("exit code %d after %q:\n%s", code, step.answer, screen)
		}
		u.wants(0, admin, "admin show lint@tools --json", `"state": "`+step.state)
	}
}
