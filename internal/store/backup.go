package store

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// Dump describes one moment of a database. Its tables are found in Postgres's catalog, so a new migration needs no change here.
type Dump struct {
	Origin
	MadeAt    time.Time  `json:"madeAt"`
	Tables    []Table    `json:"tables"`
	Sequences []Sequence `json:"sequences"`
}

// Table names the columns of some rows in COPY's text format, which every version of Postgres reads.
type Table struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
}

func (t Table) quoted() string { return pgx.Identifier{t.Name}.Sanitize() }

func (t Table) withColumns() string {
	columns := make([]string, len(t.Columns))
	for i, name := range t.Columns {
		columns[i] = pgx.Identifier{name}.Sanitize()
	}
	return t.quoted() + " (" + strings.Join(columns, ", ") + ")"
}

// Sequence is the last value that a sequence gave.
type Sequence struct {
	Name string `json:"name"`
	Last int64  `json:"last"`
}

// relations selects, as c, what is in the registry's schema and belongs to no extension.
const relations = `
	FROM pg_class c WHERE c.relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
		AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e') `

// ownRelations leaves out the migrators' and River's, whose shapes are not ours to fix.
const ownRelations = relations + `AND c.relname !~ '^(river_|schema_migrations$)' `

func ownTables(ctx context.Context, db querier) ([]Table, error) {
	return all[Table](ctx, db, `
		SELECT c.relname, ARRAY(
			SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum)
		`+ownRelations+`AND c.relkind = 'r' ORDER BY 1`)
}

// copySettings keeps an operator's defaults from cutting a long COPY short, hiding rows, or changing how values are spelled.
const copySettings = `
	SELECT set_config(name, '0', true) FROM pg_settings
		WHERE name IN ('statement_timeout', 'lock_timeout', 'idle_in_transaction_session_timeout', 'transaction_timeout');
	SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = 3;
	SET LOCAL client_encoding = UTF8; SET LOCAL row_security = off`

// Snapshot is a database at one moment. The server goes on working meanwhile.
type Snapshot struct {
	Dump
	tx pgx.Tx
}

// Snapshot passes one to read.
func (m *Maintenance) Snapshot(ctx context.Context, read func(*Snapshot) error) error {
	pooled, err := m.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	conn := pooled.Hijack() // so that no lock goes back into the pool
	defer conn.Close(context.WithoutCancel(ctx))
	// A table that a migration rewrites looks empty to an earlier snapshot. This lock keeps migrations out until the
	// tables' own locks do, and no longer, since every starting server takes it.
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock_shared($1, 0)`, migrationLock); err != nil {
		return err
	}
	return pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		s := &Snapshot{tx: tx}
		if err := s.describe(ctx); err != nil {
			return err
		}
		batch := &pgx.Batch{}
		for _, table := range s.Tables {
			batch.Queue(`LOCK ` + table.quoted() + ` IN ACCESS SHARE MODE`)
		}
		batch.Queue(`SELECT pg_advisory_unlock_shared($1, 0)`, migrationLock)
		if err := tx.SendBatch(ctx, batch).Close(); err != nil {
			return err
		}
		s.Tables = append(s.Tables, unfinishedJobs)
		return read(s)
	})
}

func (s *Snapshot) describe(ctx context.Context) (err error) {
	if _, err = s.tx.Exec(ctx, copySettings); err != nil {
		return err
	}
	s.MadeAt = time.Now().UTC().Truncate(time.Second)
	if s.Origin, err = identify(ctx, s.tx); err != nil {
		return err
	}
	if s.Tables, err = ownTables(ctx, s.tx); err != nil {
		return err
	}
	// Sequences ignore snapshots. Read after this one began, each is at or past every id in it.
	s.Sequences, err = all[Sequence](ctx, s.tx, `
		WITH own AS MATERIALIZED (SELECT c.oid, c.relname `+ownRelations+`AND c.relkind = 'S')
		SELECT relname, last FROM own, pg_sequence_last_value(oid) last WHERE last IS NOT NULL ORDER BY 1`)
	return err
}

// unfinishedJobs is River's queue, in a shape that no version of River changes.
var unfinishedJobs = Table{"unfinished_jobs", []string{"kind", "args", "queue", "priority", "attempt", "max_attempts", "scheduled_at"}}

// An attempt that is under way will never end in the restored database, so it does not count.
const selectUnfinishedJobs = `(
	SELECT kind, args, queue, priority, attempt - (state = 'running')::int, max_attempts, scheduled_at
	FROM river_job WHERE finalized_at IS NULL ORDER BY id)`

// CopyTo writes the rows of one of the snapshot's tables.
func (s *Snapshot) CopyTo(ctx context.Context, w io.Writer, table Table) error {
	rows := table.withColumns()
	if table.Name == unfinishedJobs.Name {
		rows = selectUnfinishedJobs
	}
	_, err := s.tx.Conn().PgConn().CopyTo(ctx, w, `COPY `+rows+` TO STDOUT`)
	return err
}
