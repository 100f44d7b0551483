package viewcache

import (
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"testing"
)

const fileSize = 3 * blockSize

// ask reports whether the key's file had to be written.
func ask(t *testing.T, c *Cache, key string) (written bool) {
	file, err := c.File(t.Context(), key, func(w io.Writer) error {
		written = true
		_, err := w.Write(make([]byte, fileSize))
		return err
	})
	if err != nil {
		t.Error(err)
		return false
	}
	defer file.Close()
	if size, _ := io.Copy(io.Discard, file); size != fileSize {
		t.Errorf("%s has %d bytes", key, size)
	}
	return written
}

func TestUsageIsWhatTheDiskHoldsAndStaysWithinTheLimit(t *testing.T) {
	const limit = 10 * (fileSize + blockSize)
	dir := t.TempDir()
	c := New(dir, limit)
	if bytes, reported := c.Usage(); bytes != 0 || reported != limit {
		t.Fatalf("an empty cache has %d of %d", bytes, reported)
	}
	for i := range 30 {
		ask(t, c, fmt.Sprint(i))
		bytes, _ := c.Usage()
		if onDisk, _ := New(dir, limit).Usage(); bytes != onDisk || bytes > limit || bytes < int64(min(i+1, 9))*fileSize {
			t.Fatalf("after %d files it counts %d bytes, and a restart %d", i+1, bytes, onDisk)
		}
	}
}

func TestACrowdCausesOneWriting(t *testing.T) {
	c := New(t.TempDir(), 1<<20)
	var writings atomic.Int32
	var crowd sync.WaitGroup
	for range 200 {
		crowd.Go(func() {
			if ask(t, c, "key") {
				writings.Add(1)
			}
		})
	}
	if crowd.Wait(); writings.Load() != 1 {
		t.Fatalf("written %d times", writings.Load())
	}
}
