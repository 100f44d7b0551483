package backup

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"orrery.internal/orrery/internal/seeded"
	"orrery.internal/orrery/internal/store"
)

func readSections(stream []byte, count int) (sections [][]byte, err error) {
	frames, err := newFrameReader(bytes.NewReader(stream), 0)
	if err != nil {
		return nil, err
	}
	for range count {
		section, err := io.ReadAll(frames.Next())
		if sections = append(sections, section); err != nil {
			return sections, err
		}
	}
	return sections, frames.End()
}

func TestFramesGiveBackWhatWasWrittenOrSayTheyAreDamaged(t *testing.T) {
	noise := make([]byte, 2*frameSize+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	seeded.Check(t, func(t *rapid.T) {
		var stream bytes.Buffer
		frames, _ := newFrameWriter(&stream)
		var written [][]byte
		for _, size := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 9, 300, frameSize, len(noise)}), 1, 3).Draw(t, "sizes") {
			written = append(written, noise[:size])
			if _, err := frames.Write(noise[:size]); errors.Join(err, frames.endSection()) != nil {
				t.Fatal(err)
			}
		}
		whole := stream.Bytes()
		if read, err := readSections(whole, len(written)); err != nil || !slices.EqualFunc(read, written, bytes.Equal) {
			t.Fatalf("it does not read back: %v", err)
		}
		at := rapid.IntRange(0, len(whole)-1).Draw(t, "at")
		flipped := slices.Clone(whole)
		flipped[at] ^= 1 << rapid.IntRange(0, 7).Draw(t, "bit")
		for how, damaged := range map[string][]byte{
			"flipped": flipped, "cut": whole[:at], "shortened": slices.Concat(whole[:at], whole[at+1:]), "extended": append(slices.Clone(whole), 0),
		} {
			read, err := readSections(damaged, len(written))
			if !errors.Is(err, ErrDamaged) {
				t.Fatalf("%s: got %v", how, err)
			}
			for i, section := range read {
				if !bytes.HasPrefix(written[i], section) {
					t.Fatalf("%s: it gave out bytes that were never written", how)
				}
			}
		}
	})
}

func TestABackupFromALaterVersionIsRefused(t *testing.T) {
	stream := bytes.NewBufferString(firstLine)
	frames, _ := newFrameWriter(stream)
	if _, err := fmt.Fprintf(frames, `{"schema": %d}`, store.LatestSchema()+1); errors.Join(err, frames.endSection()) != nil {
		t.Fatal(err)
	}
	if _, err := Open(stream); err == nil || !strings.Contains(err.Error(), "later Orrery") {
		t.Fatalf("got %v", err)
	}
}
