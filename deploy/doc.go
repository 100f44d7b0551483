// Package deploy holds what an operator deploys Orrery with, and the tests of it. Those with the build tag "deploy"
// need other programs and the archives; `make deploy-check` runs them.
package deploy
