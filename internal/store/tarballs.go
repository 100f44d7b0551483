package store

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/jackc/pgx/v5"

	"orrery.internal/orrery/internal/fault"
)

// ChunkSize is how much of a tarball one row holds, and so the most that is in memory at once.
const ChunkSize = 1 << 20

// Tarball is content to store under its hash.
type Tarball struct {
	SHA256, Fingerprint string
	Size                int64
	Content             io.Reader
}

// AddTarballs stores distinct tarballs ahead of the releases that will name them.
func (l *SyncLock) AddTarballs(ctx context.Context, tarballs []Tarball) error {
	return addTarballs(ctx, l.conn.Conn(), l.marketplaceID, tarballs)
}

// addTarballs leaves out those that are stored, and those that were until a purge.
func addTarballs(ctx context.Context, conn *pgx.Conn, marketplaceID int64, tarballs []Tarball) error {
	hashes, fingerprints := make([]string, len(tarballs)), make([]string, len(tarballs))
	for i, tarball := range tarballs {
		hashes[i], fingerprints[i] = tarball.SHA256, tarball.Fingerprint
	}
	var missing []struct{ At int }
	batch := &pgx.Batch{}
	batch.Queue(preferIndexes)
	queueAll(batch, &missing, `
		SELECT n - 1 FROM unnest($2::text[], $3::text[]) WITH ORDINALITY AS given (sha256, fingerprint, n)
		WHERE NOT EXISTS (SELECT FROM tarball_chunks WHERE marketplace_id = $1 AND sha256 = given.sha256 OFFSET 0) AND NOT EXISTS (
			SELECT FROM releases r WHERE fingerprint = given.fingerprint AND sha256 = given.sha256
				AND (SELECT marketplace_id FROM plugins WHERE id = r.plugin_id) = $1 OFFSET 0)`, marketplaceID, hashes, fingerprints)
	if err := conn.SendBatch(ctx, batch).Close(); err != nil || len(missing) == 0 {
		return err
	}
	wanted := make([]Tarball, len(missing))
	for i, row := range missing {
		wanted[i] = tarballs[row.At]
	}
	return copyTarballs(ctx, conn, marketplaceID, wanted)
}

func copyTarballs(ctx context.Context, conn *pgx.Conn, marketplaceID int64, tarballs []Tarball) error {
	var position int64
	var chunk []byte
	_, err := conn.CopyFrom(ctx, pgx.Identifier{"tarball_chunks"}, []string{"marketplace_id", "sha256", "position", "content"},
		pgx.CopyFromFunc(func() ([]any, error) {
			if len(tarballs) > 0 && position*ChunkSize >= tarballs[0].Size {
				tarballs, position = tarballs[1:], 0
			}
			if len(tarballs) == 0 {
				return nil, nil
			}
			size := int(min(tarballs[0].Size-position*ChunkSize, ChunkSize))
			chunk = slices.Grow(chunk[:0], size)[:size]
			_, err := io.ReadFull(tarballs[0].Content, chunk)
			position++
			return []any{marketplaceID, tarballs[0].SHA256, position - 1, chunk}, err
		}))
	return err
}

const deleteUnusedTarballs = `DELETE FROM tarball_chunks c WHERE marketplace_id = $1 AND NOT EXISTS (SELECT` + fromReleases + `WHERE p.marketplace_id = $1 AND r.sha256 = c.sha256)`

// RemoveUnusedTarballs deletes what syncs have stored and no release names.
func (l *SyncLock) RemoveUnusedTarballs(ctx context.Context) error {
	_, err := l.conn.Exec(ctx, deleteUnusedTarballs, l.marketplaceID)
	return err
}

// OpenTarball reads a stored tarball a chunk at a time, holding no connection between chunks.
func (s *Store) OpenTarball(ctx context.Context, marketplaceID int64, sha256 string, size int64) *io.SectionReader {
	return openTarball(ctx, s.pool, marketplaceID, sha256, size)
}

// FirstChunks reads the first chunk of each of these tarballs, by hash. For most, that is all of it.
func (s *Store) FirstChunks(ctx context.Context, marketplaceID int64, hashes []string) (map[string][]byte, error) {
	var rows []struct {
		SHA256  string
		Content []byte
	}
	batch := &pgx.Batch{}
	batch.Queue(preferIndexes)
	queueAll(batch, &rows, `
		SELECT sha256, content FROM unnest($2::text[]) wanted,
			LATERAL (SELECT sha256, content FROM tarball_chunks WHERE marketplace_id = $1 AND sha256 = wanted AND position = 0 OFFSET 0) c`, marketplaceID, hashes)
	err := s.pool.SendBatch(ctx, batch).Close()
	chunks := make(map[string][]byte, len(rows))
	for _, row := range rows {
		chunks[row.SHA256] = row.Content
	}
	return chunks, err
}

func openTarball(ctx context.Context, db querier, marketplaceID int64, sha256 string, size int64) *io.SectionReader {
	return io.NewSectionReader(&chunkReader{position: -1, fetch: func(position int64) ([]byte, error) {
		chunks, err := column[[]byte](ctx, db, `SELECT content FROM tarball_chunks WHERE marketplace_id = $1 AND sha256 = $2 AND position = $3`,
			marketplaceID, sha256, position)
		if len(chunks) == 0 {
			return nil, cmp.Or(err, fault.NotFound.Errorf("the release has just been removed"))
		}
		return chunks[0], err
	}}, 0, size)
}

type chunkReader struct {
	fetch    func(position int64) ([]byte, error)
	position int64
	chunk    []byte
}

func (r *chunkReader) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		at := offset + int64(n)
		if position := at / ChunkSize; position != r.position {
			chunk, err := r.fetch(position)
			if err != nil {
				return n, err
			}
			r.position, r.chunk = position, chunk
		}
		if int(at%ChunkSize) >= len(r.chunk) {
			return n, io.ErrUnexpectedEOF
		}
		n += copy(p[n:], r.chunk[at%ChunkSize:])
	}
	return n, nil
}
