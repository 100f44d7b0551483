// Package upgrade tests that today's code opens what earlier versions stored.
//
// Each folder in testdata was made by one version's own programs, with testdata/make-fixture, and is never edited.
package upgrade
