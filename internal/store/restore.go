package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"orrery.internal/orrery/migrations"
)

// Rows gives a dump's tables, in its order.
type Rows interface {
	// Next is called once for each table, and its result is read to the end.
	Next() io.Reader
	// End fails unless all that was read was whole.
	End() error
}

// Load fills an empty database with a dump, at the dump's own schema version, and has it use publicKey, in one transaction.
// The next Open migrates it and finishes the restore. It returns the tables that it left out, because they are not a registry's.
func (m *Maintenance) Load(ctx context.Context, dump Dump, rows Rows, publicKey string) (strangers []string, err error) {
	err = pgx.BeginFunc(ctx, m.pool, func(tx pgx.Tx) error {
		if err := createSchema(ctx, tx, dump.Schema); err != nil {
			return err
		}
		tables, err := ownTables(ctx, tx)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(tables, func(t Table) bool { return !hasName(dump.Tables, t.Name) }); i >= 0 {
			return fmt.Errorf("the backup lacks the table %s", tables[i].Name)
		}
		resume, err := suspendRules(ctx, tx)
		if err != nil {
			return err
		}
		for _, table := range dump.Tables {
			if hasName(tables, table.Name) {
				err = copyFrom(ctx, tx, table, rows.Next())
			} else {
				strangers = append(strangers, table.Name)
				_, err = io.Copy(io.Discard, rows.Next())
			}
			if err != nil {
				return fmt.Errorf("restoring the table %s: %w", table.Name, err)
			}
		}
		for _, sequence := range dump.Sequences {
			resume.Queue(`SELECT setval(to_regclass(quote_ident($1)), $2)`, sequence.Name, sequence.Last)
		}
		if publicKey != dump.PublicKey {
			queueRotation(resume, publicKey)
		}
		if err := tx.SendBatch(ctx, resume).Close(); err != nil {
			return err
		}
		return rows.End()
	})
	return strangers, err
}

func hasName(tables []Table, name string) bool {
	return slices.ContainsFunc(tables, func(t Table) bool { return t.Name == name })
}

// createSchema runs the steps itself, since golang-migrate cannot run them inside a transaction of ours.
func createSchema(ctx context.Context, tx pgx.Tx, version uint) error {
	if _, err := tx.Exec(ctx, copySettings); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1, 0)`, migrationLock); err != nil {
		return err
	}
	present, err := column[string](ctx, tx, `SELECT c.relname `+relations+`AND c.relkind IN ('r', 'p', 'v', 'm', 'f', 'S') ORDER BY c.relkind <> 'r', 1 LIMIT 1`)
	if err != nil {
		return err
	}
	if len(present) > 0 {
		return fmt.Errorf("%w: it has %q", ErrNotEmpty, present[0])
	}
	if _, err := tx.Exec(ctx, fmt.Sprintf(`
		CREATE TABLE schema_migrations (version bigint PRIMARY KEY, dirty boolean NOT NULL);
		INSERT INTO schema_migrations VALUES (%d, false);
		CREATE TABLE unfinished_jobs (kind text, args jsonb, queue text, priority smallint, attempt smallint, max_attempts smallint, scheduled_at timestamptz)`,
		version)); err != nil {
		return err
	}
	for _, name := range steps()[:version] {
		step, err := fs.ReadFile(migrations.Files, name)
		if err == nil {
			_, err = tx.Exec(ctx, string(step))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// ErrNotEmpty refuses a restore.
var ErrNotEmpty = errors.New("the database is not empty")

// suspendRules lets tables be filled in any order, without their triggers, by a user who is no superuser. The batch
// that it returns brings the rules back, which checks every foreign key.
func suspendRules(ctx context.Context, tx pgx.Tx) (resume *pgx.Batch, err error) {
	type rule struct{ Off, On string }
	rules, err := all[rule](ctx, tx, `
		WITH own AS (SELECT c.oid::regclass AS name `+ownRelations+`AND c.relkind = 'r')
		SELECT format('ALTER TABLE %s DISABLE TRIGGER USER', name), format('ALTER TABLE %s ENABLE TRIGGER USER', name) FROM own
		UNION ALL
		SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', name, conname), format('ALTER TABLE %s ADD CONSTRAINT %I %s', name, conname, pg_get_constraintdef(k.oid))
		FROM own JOIN pg_constraint k ON conrelid = name AND contype = 'f'`)
	if err != nil {
		return nil, err
	}
	suspend, resume := &pgx.Batch{}, &pgx.Batch{}
	for _, r := range rules {
		suspend.Queue(r.Off)
		resume.Queue(r.On)
	}
	return resume, tx.SendBatch(ctx, suspend).Close()
}

func copyFrom(ctx context.Context, tx pgx.Tx, table Table, rows io.Reader) error {
	if _, err := tx.Exec(ctx, `TRUNCATE `+table.quoted()); err != nil { // a step may have put rows in it
		return err
	}
	if _, err := tx.Conn().PgConn().CopyFrom(ctx, rows, `COPY `+table.withColumns()+` FROM STDIN`); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `ANALYZE `+table.quoted())
	return err
}

// finishRestore does what must wait for the migrations. The table of jobs marks a restore as unfinished, so that after
// a crash the next start does this, and no server ever runs on a restored database that is not marked as one.
func (s *Store) finishRestore(ctx context.Context) error {
	if unfinished, err := hasTable(ctx, s.pool, unfinishedJobs.Name); !unfinished {
		return err
	}
	if err := s.MarkRestored(ctx); err != nil {
		return err
	}
	_, err := s.pool.Exec(ctx, `
		INSERT INTO river_job (`+strings.Join(unfinishedJobs.Columns, ", ")+`) SELECT * FROM unfinished_jobs;
		DROP TABLE unfinished_jobs`)
	return err
}
