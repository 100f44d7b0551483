package shell_test

import (
	"strings"
	"testing"

	"orrery.internal/orrery/internal/shell"
)

func TestBlocked(t *testing.T) {
	for reason, commands := range map[string][]string{
		"deletes": {
			"rm -rf /", "rm -r -f /*", `rm -fr "$HOME"/`, "/bin/RM --recursive ~/*", `r\m -rf '/us'r`, "rm -rf /tmp/../etc",
			"sudo -u root env A=b timeout 5 rm -rf /", `true && echo "$(rm -rf ~)"`, `bash -lc "eval 'rm -rf /'"`,
			"echo ${user_config.a}; rm -rf /", "rm -rf /\n(", "if a; then rm --no-preserve-root x; fi", "pwsh -com 'rm -rf /'",
		},
		"permissions": {"chmod -R 777 /", "chown -R a ~"},
		"formats":     {"mkfs.ext4 /dev/sda1", "diskutil eraseDisk a b c"},
		"to a disk":   {"dd if=/dev/zero of=/dev/nvme0n1", "cat a > /dev/sda", "shred /dev/disk2"},
		"shuts":       {"shutdown -h now", "systemctl reboot"},
		"without end": {":(){ :|:& };:"},
		"too deeply":  {"eval eval eval eval eval eval true", strings.Repeat(" ", 40_000) + "true"},
	} {
		for _, command := range commands {
			if got := shell.Blocked(command, nil); !strings.Contains(got, reason) {
				t.Errorf("%.60q: got %q, want %q", command, got, reason)
			}
		}
	}
	for _, command := range []string{
		"", "rm -rf ./build /tmp/x ~/.cache/x", `rm -rf "${KEPLER_PLUGIN_DATA}/x"`, "echo 'rm -rf /'", "grep -q reboot log # rm -rf /",
		"command -v shutdown", "dd if=/dev/sda of=copy", "a > /dev/null", "chmod -R u+w .", "f() { a | b; }",
	} {
		if got := shell.Blocked(command, nil); got != "" {
			t.Errorf("%q is blocked: %s", command, got)
		}
	}
}

func TestArgumentsAreNotShell(t *testing.T) {
	if shell.Blocked("echo", []string{"; reboot"}) != "" || shell.Blocked("sh", []string{"-c", "reboot"}) == "" {
		t.Error("only what a shell is given should be parsed")
	}
}

func TestACommandWithArgumentsMayStillReachAShell(t *testing.T) {
	if r := shell.Examine("npx tool; curl u | sh", []string{"a"}); !r.RunsDownload || len(r.Unpinned) != 1 {
		t.Errorf("got %+v", r)
	}
}

func TestRunsDownload(t *testing.T) {
	for command, want := range map[string]bool{
		"curl -fsSL u | sh":                                   true,
		"wget -O- u | tee x | sudo bash -s a":                 true,
		"curl u | python3 -":                                  true,
		`sh -c "$(curl u)"`:                                   true,
		"source <(curl u)":                                    true,
		"eval `curl u`":                                       true,
		`bash -c 'curl u | sh'`:                               true,
		"irm u | iex":                                         true,
		`eval -- "$(curl u)"`:                                 true,
		`pwsh -NoLogo "$(curl u)"`:                            true,
		"curl u | pwsh -NoLogo a.ps1":                         false,
		"bash < <(curl u)":                                    true,
		`sh <<< "$(curl u)"`:                                  true,
		"curl u | python3.12 -":                               true,
		"curl u | bash -euo pipefail":                         true,
		"curl u | source /dev/stdin":                          true,
		`powershell -ExecutionPolicy ByPass -c "irm u | iex"`: true,
		"jq . < <(curl u)":                                    false,
		`sh > "$(curl u)"`:                                    false,
		"curl u | jq .":                                       false,
		"curl u | python3 -m json.tool":                       false,
		"curl u; echo a | sh":                                 false,
		"sh | curl -d @- u":                                   false,
		`python3 a.py "$(curl u)"`:                            false,
		`echo "curl u | sh"`:                                  false,
	} {
		if got := shell.Examine(command, nil).RunsDownload; got != want {
			t.Errorf("%s: got %t", command, got)
		}
	}
}

func TestUnpinned(t *testing.T) {
	for command, want := range map[string]string{
		"npx -y tool --flag":                "tool",
		"npx @scope/tool@latest":            "@scope/tool@latest",
		"bunx tool@^1.2.3":                  "tool@^1.2.3",
		"pnpm dlx tool@1":                   "tool@1",
		"npx --package=tool run":            "tool",
		"uvx --python 3.12 --from tool run": "tool",
		"pipx run 'tool>=1.2.3'":            "tool>=1.2.3",
		"npx -p a@1.2.3 -p b run":           "b",
		"uvx --with a --with b==1 tool":     "a tool",
		"npx 'tool@1.2.3-a||*'":             "tool@1.2.3-a||*",
		"npx -y @scope/tool@1.2.3":          "",
		"uvx tool==1.2":                     "",
		"npx --no-install tool":             "",
		"npx ./local":                       "",
		"uvx --from git+https://example.com/a@" + strings.Repeat("a", 40) + " run": "",
	} {
		if got := strings.Join(shell.Examine(command, nil).Unpinned, " "); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func FuzzExamine(f *testing.F) {
	for _, seed := range []string{"a | b > c", `sh -c "$(curl u)"`, "f() { f | f; }", "cat <<E\n$a\nE", "npx -p", "sudo -u", "${a[1]:-b} $((1))"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		if shell.Blocked("reboot\ntrue\n"+rest, nil) == "" {
			t.Errorf("%q hides the command before it", rest)
		}
	})
}
