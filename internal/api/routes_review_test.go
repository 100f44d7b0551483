package api_test

import "maps"

func init() {
	const marketplace, plugin = "/api/v1/marketplaces/{marketplace}", "/api/v1/marketplaces/{marketplace}/plugins/{plugin}"
	reviewers := []string{reviewer, admin, operator}
	maps.Copy(routes, map[string]route{
		"PATCH " + marketplace + "/policy":            {body: `{}`, allowed: admins},
		"GET /minisign.json":                          {allowed: everyone},
		"GET /api/v1/queue":                           {fill: "?marketplace=m", allowed: reviewers},
		"POST " + marketplace + "/decisions":          {body: `{"action": "approve", "releases": [{"plugin": "nope"}]}`, allowed: reviewers},
		"GET " + plugin + "/compare":                  {fill: "?to=1.0.0", allowed: readers},
		"GET " + plugin + "/releases/{version}/files": {allowed: readers},
		"GET " + plugin + "/downloads":                {allowed: readers},
		"GET /api/v1/exposure":                        {fill: "?marketplace=m&event=Stop", allowed: readers},
		"GET " + marketplace + "/picks":               {hosted: true, allowed: reviewers},
		"POST " + marketplace + "/picks":              {hosted: true, body: `{"from": "m", "plugin": "nope"}`, allowed: admins},
		"DELETE " + marketplace + "/picks/{plugin}":   {hosted: true, allowed: admins},
		"GET /api/v1/receivers":                       {allowed: holders},
		"POST /api/v1/receivers":                      {body: `{"url": "?", "marketplace": "m"}`, allowed: admins},
		"DELETE /api/v1/receivers/{id}":               {allowed: holders}, // another's is not found
	})
}
