package store

import (
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

// pgx cannot tell such a password from a port and a path, and so would quote it.
var slashInPassword = regexp.MustCompile(`://[^/@]*:[^@]*/.*@`)

func parseURL(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	switch {
	case err != nil && slashInPassword.MatchString(url):
		return nil, errors.New("the database URL cannot be read; write a / in its password as %2F, or give the password in PGPASSWORD")
	case err != nil:
		return nil, fmt.Errorf("the database URL: %w", err)
	case config.ConnConfig.ConnectTimeout == 0:
		config.ConnConfig.ConnectTimeout = 10 * time.Second
	}
	return config, nil
}
