package api

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"net/http"
	"net/url"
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
	copySigned := io.Copy
	switch {
	case header.Get(hooksign.SignatureHeader) != "": // GitLab sends this
		stamp := header.Get(hooksign.TimeHeader)
		if seconds, _ := strconv.ParseInt(stamp, 10, 64); time.Since(time.Unix(seconds, 0)).Abs() > webhookSkew {
			return false
		}
		mac, sum, given = hooksign.New(secret, header.Get(hooksign.IDHeader), stamp), hooksign.Signature, strings.Fields(header.Get(hooksign.SignatureHeader))
	case given[0]+given[1] == "":
		return hmac.Equal([]byte(header.Get("X-Gitlab-Token")), []byte(secret))
	case given[1] != "" && header.Get("Content-Type") == "application/x-www-form-urlencoded":
		copySigned = copyPayload // GitHub signs a form as it is sent, but Gitea and Forgejo what is in it
	}
	_, err := copySigned(mac, body)
	want := []byte(sum(mac))
	return err == nil && slices.ContainsFunc(given, func(signature string) bool { return hmac.Equal([]byte(signature), want) })
}

// copyPayload decodes a form's only field a piece at a time, since anyone can send a large one.
func copyPayload(to io.Writer, form io.Reader) (written int64, err error) {
	encoded := bufio.NewReader(form)
	for _, err = encoded.Discard(len("payload=")); err == nil; {
		piece, ended := encoded.Peek(encoded.Size())
		if escape := bytes.LastIndexByte(piece, '%'); ended == nil && escape >= len(piece)-2 {
			piece = piece[:escape] // its digits come with the next
		}
		text, malformed := url.QueryUnescape(string(piece))
		n, failed := io.WriteString(to, text)
		_, _ = encoded.Discard(len(piece)) // it is in the buffer
		written, err = written+int64(n), cmp.Or(malformed, failed, ended)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return written, err
}
