// Package deploy holds the files that an operator or an author copies, for the website to offer too.
package deploy

import _ "embed"

// The CI files that publish a tag. Each names the registry https://plugins.example.com and the marketplace tools.
var (
	//go:embed github-publish.yml
	GitHubWorkflow string
	//go:embed gitlab-publish.yml
	GitLabWorkflow string
)
