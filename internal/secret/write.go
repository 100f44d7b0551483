package secret

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// WriteFile saves a secret with mode 0600, whole or not at all, and durably.
func WriteFile(name string, content []byte) error {
	return StreamFile(name, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// StreamFile is WriteFile for content that write produces.
func StreamFile(name string, write func(io.Writer) error) error {
	return replace(name, func(file *os.File) error { return write(file) })
}

func replace(name string, write func(*os.File) error) error {
	file, err := os.CreateTemp(filepath.Dir(name), ".unfinished-")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", name, errors.Unwrap(err))
	}
	defer os.Remove(file.Name())
	if err := errors.Join(write(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), name); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(name))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
