package bench

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"strings"
	"testing"

	"orrery.internal/orrery/internal/bundle"
	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/manifest"
	"orrery.internal/orrery/internal/signing"
	"orrery.internal/orrery/internal/wire"
)

// expect stops a benchmark whose answer is wrong, since its time would mean nothing.
func expect[T comparable](b *testing.B, what string, got, want T) {
	b.Helper()
	if got != want {
		b.Fatalf("%s: got %.300s, want %.300s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func expectIn(b *testing.B, answer, part string) {
	b.Helper()
	if !strings.Contains(answer, part) {
		b.Fatalf("no %q in: %.1000s", part, answer)
	}
}

func decoded[T any](answer string) (value T) {
	check(json.Unmarshal([]byte(answer), &value))
	return value
}

func (r *registry) body(path string, headers ...string) string {
	answer, _ := r.get(path, headers...)
	return answer
}

func (r *registry) verify(path, content string, claim signing.Claim) {
	key := must(signing.ParsePublicKey(r.body(wire.KeyPath)))
	expect(r.b, "the signature of "+path, key.Verify(signing.DigestOf([]byte(content)), []byte(r.body(path+wire.SignatureSuffix)), claim), nil)
}

// signedIndex returns an index whose signature holds.
func (r *registry) signedIndex(marketplace string) wire.Index {
	plain := r.body(wire.IndexPath(marketplace))
	index := decoded[wire.Index](plain)
	r.verify(wire.IndexPath(marketplace), plain, signing.IndexClaim(marketplace, index.Revision))
	return index
}

// signedTarball returns a tarball whose hash and signature hold.
func (r *registry) signedTarball(marketplace string, entry wire.IndexEntry) string { //nolint:unparam // which marketplace is for the benchmark to say
	address := wire.TarballPath(marketplace, entry.Name, entry.Version)
	tarball := r.body(address)
	expect(r.b, "the hash of "+address, fmt.Sprintf("%x", sha256.Sum256([]byte(tarball))), entry.Tarball.SHA256)
	r.verify(address, tarball, signing.ReleaseClaim(marketplace, entry.Name, entry.Version, entry.Fingerprint))
	return tarball
}

// expectMirrored checks that each release listed in "m" has its folder's files, by git's own ids. It returns the folders.
func (r *registry) expectMirrored(repo *gittest.Repo) (folders []string) {
	const marketplace = "m"
	for _, entry := range r.signedIndex(marketplace).Plugins {
		from := must(r.api().Plugin(r.b.Context(), marketplace, entry.Name)).Latest.Provenance
		folders = append(folders, from.Folder)
		packed := map[string]string{}
		check(bundle.Walk(strings.NewReader(r.signedTarball(marketplace, entry)), bundle.Trusted, func(file bundle.File, content io.Reader) error {
			id := sha1.New()
			fmt.Fprintf(id, "blob %d\x00", file.Size)
			_, err := io.Copy(id, content)
			packed[file.Path] = fmt.Sprintf("%x", id.Sum(nil))
			return err
		}))
		for line := range strings.SplitSeq(repo.Git("ls-tree", "-r", "-z", "main:"+path.Clean("/" + from.Folder)[1:]), "\x00") {
			about, name, _ := strings.Cut(line, "\t")
			// An entry that narrows its plugin leaves files out, and has a manifest written for it.
			if narrowed := packed[manifest.KeplerFile] != "" && packed[name] == ""; strings.HasPrefix(about, "100") && !narrowed && name != manifest.KeplerFile {
				expect(r.b, entry.Name+"'s "+name, packed[name], strings.Fields(about)[2])
			}
		}
	}
	return folders
}
