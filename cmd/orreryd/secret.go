package main

import (
	"fmt"
	"os"

	"orrery.internal/orrery/internal/secret"
)

type newSecretCommand struct {
	File string `arg:"" help:"Where to save it, or - for standard output. A file that exists is never replaced."`
}

func (c *newSecretCommand) Run() error {
	if c.File == standardStream {
		content, err := secret.Generate()
		if err == nil {
			_, err = os.Stdout.Write(content)
		}
		return err
	}
	made, err := secret.Create(c.File)
	if err == nil {
		fmt.Fprintf(os.Stderr, "Made %s, with the signing key %s. Keep a copy: no backup holds it, and none can be restored without it.\n", c.File, made.SigningKey().Public())
	}
	return err
}
