package api

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"orrery.internal/orrery/internal/hooksign"
)

const (
	maxWebhook = 32 << 20
	// A signed time further off than this is a replay.
	webhookSkew = 5 * time.Minute
)

func webhookPath(marketplace string) string {
	return apiPrefix + "/marketplaces/" + marketplace + "/webhook"
}

// webhook is only a prompt to sync. Its body is hashed and never read.
func (a *api) webhook(w http.ResponseWriter, r *http.Request) error {
	body := http.MaxBytesReader(w, patient(w, r.Body), maxWebhook)
	err := a.Registry.Prompt(r.Context(), param(r, "marketplace"), func(secret string) bool { return proves(r.Header, body, secret) })
	if err == nil {
		w.WriteHeader(http.StatusAccepted)
	}
	return err
}

// proves checks the strongest proof that the sender gave.
func proves(header http.Header, body io.Reader, secret string) bool {
	mac, sum := hmac.New(sha256.New, []byte(secret)), func(mac hash.Hash) string { return hex.EncodeToString(mac.Sum(nil)) }
	given := []string{strings.TrimPrefix(header.Get("X-Hub-Signature-256"), "sha256="), header.Get("X-Gitea-Signature")}
	switch {
	case header.Get(hooksign.SignatureHeader) != "": // GitLab sends this
		stamp := header.Get(hooksign.TimeHeader)
		if seconds, _ := strconv.ParseInt(stamp, 10, 64); time.Since(time.Unix(seconds, 0)).Abs() > webhookSkew {
			return false
		}
		mac, sum, given = hooksign.New(secret, header.Get(hooksign.IDHeader), stamp), hooksign.Signature, strings.Fields(header.Get(hooksign.SignatureHeader))
	case given[0]+given[1] == "":
		return hmac.Equal([]byte(header.Get("X-Gitlab-Token")), []byte(secret))
	}
	_, err := io.Copy(mac, body)
	want := []byte(sum(mac))
	return err == nil && slices.ContainsFunc(given, func(signature string) bool { return hmac.Equal([]byte(signature), want) })
}
