package catalog

import "fmt"

// TakeWork says what has been made again since the last call.
func (c *Catalog) TakeWork() string {
	w := &c.work
	return fmt.Sprintf("snapshots=%d plugins=%d words=%d indexes=%d", w.snapshots.Swap(0), w.plugins.Swap(0), w.words.Swap(0), w.indexes.Swap(0))
}

// Held counts what the corpus holds, of retired docs too.
func (c *Catalog) Held() (docs, words, categories int) {
	defer (&search{corpus: c.corpus}).look()()
	return len(c.corpus.docs), len(c.corpus.vocabulary.sorted), len(c.corpus.categories.all)
}

// LimitCaches gives each cache this many bytes.
func (c *Catalog) LimitCaches(bytes uint64) {
	c.tarballs.SetMaximum(bytes)
	c.fileIndexes.SetMaximum(bytes)
}
