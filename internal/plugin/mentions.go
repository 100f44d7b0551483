package plugin

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/powers"
	"orrery.internal/orrery/internal/textfile"
)

const (
	// maxHosts keeps a list of links from filling the card.
	maxHosts = 500
	// overlap is more than any name or host that is looked for, so that none is missed between two reads.
	overlap = 512
)

var scanBuffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// mentions is what a plugin's code has in it.
type mentions struct {
	// names says of each file name looked for whether it was found.
	names, hosts map[string]bool
}

// scanCode puts on the card the hosts that the plugin's code has in URLs, and returns which of the descriptors' names it mentions.
func (r *reader) scanCode(descriptors []descriptor) map[string]bool {
	m, described := mentions{map[string]bool{}, map[string]bool{}}, map[string]bool{}
	for _, d := range descriptors {
		m.names[path.Base(d.path)], described[d.path] = false, true
	}
	for _, d := range descriptors {
		m.note([]byte(d.rest), true)
	}
	for _, f := range r.files {
		if r.err == nil && !described[f.path] && (f.executable || !card.IsProseOrImage(f.path)) {
			r.err = m.scan(r, f)
		}
	}
	r.card.Hosts = slices.Sorted(maps.Keys(m.hosts))
	r.spend(size(r.card.Hosts, nil))
	return m.names
}

func (m mentions) scan(r *reader, f file) error {
	content, err := r.fsys.Open(f.path)
	if err != nil {
		return err
	}
	defer content.Close()
	buffer := scanBuffers.Get().(*[64 << 10]byte)
	defer scanBuffers.Put(buffer)
	for kept := 0; ; kept = copy(buffer[:], buffer[len(buffer)-overlap:]) {
		n, err := io.ReadFull(content, buffer[kept:])
		last := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if err != nil && !last {
			return err
		}
		if kept == 0 && textfile.IsUTF16(buffer[:n]) {
			m.note([]byte(textfile.Decode(buffer[:n])), last) // the rest is taken as a compiled program's is
		}
		if kept == 0 && textfile.IsCompiled(buffer[:n]) {
			if f.executable || f.hasExt(".exe", ".wasm", ".node", ".jar", ".ps1") { // what it reads cannot be told
				for name := range m.names {
					m.names[name] = true
				}
			}
			return nil
		}
		if m.note(buffer[:kept+n], last); last {
			return nil
		}
	}
}

func (m mentions) note(text []byte, complete bool) {
	for name, found := range m.names {
		if !found && bytes.Contains(text, []byte(name)) {
			m.names[name] = true
		}
	}
	if !complete { // a host that is cut off here is whole in the next read
		text = bytes.TrimRightFunc(text, func(c rune) bool { return !strings.ContainsRune(" \t\r\n\"'/", c) })
	}
	for host := range powers.HostsIn(text) {
		if len(m.hosts) < maxHosts {
			m.hosts[host] = true
		}
	}
}
