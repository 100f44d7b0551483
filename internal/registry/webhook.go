package registry

import (
	"context"
	"errors"

	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/hooksign"
	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/wire"
)

// webhookOf keeps a sealed webhook secret from opening as the marketplace's credential.
func webhookOf(marketplace string) string { return "webhook of " + ident.Key(marketplace) }

// MakeWebhookSecret replaces a mirror's webhook secret. Its form is that of Standard Webhooks, which suits every forge.
func (r *Registry) MakeWebhookSecret(ctx context.Context, caller *auth.Caller, name string) (marketplace, secret string, err error) {
	mirror, err := r.administeredMirror(ctx, caller, name)
	if err != nil {
		return "", "", err
	}
	secret = hooksign.NewSecret()
	sealed, err := r.secret.Seal(ctx, r.store.ClaimPublicKey, webhookOf(mirror.Name), &wire.Credential{Password: secret})
	if err == nil {
		err = r.store.SetWebhookSecret(ctx, caller.Did("webhook.set", mirror.Marketplace, "", ""), sealed)
	}
	return mirror.Name, secret, err
}

// RemoveWebhookSecret makes a mirror refuse webhooks.
func (r *Registry) RemoveWebhookSecret(ctx context.Context, caller *auth.Caller, name string) error {
	mirror, err := r.administeredMirror(ctx, caller, name)
	if err != nil {
		return err
	}
	return r.store.SetWebhookSecret(ctx, caller.Did("webhook.remove", mirror.Marketplace, "", ""), nil)
}

// Prompt queues a sync, unless the mirror is paused, if proves accepts its webhook secret.
// The refusal is the same whether the marketplace, its secret or the proof is what is missing.
func (r *Registry) Prompt(ctx context.Context, name string, proves func(secret string) bool) error {
	mirror, err := r.store.MirrorNamed(ctx, name)
	if err != nil && !errors.Is(err, fault.NotFound) {
		return err
	}
	secret := &wire.Credential{Password: hooksign.NewSecret()}
	if mirror != nil && mirror.WebhookSecret != nil {
		if secret, err = r.secret.Unseal(webhookOf(mirror.Name), mirror.WebhookSecret); err != nil {
			return err
		}
	}
	if !proves(secret.Password) || mirror == nil {
		return fault.Forbidden.Errorf("the webhook does not prove this marketplace's secret; `orrery admin webhook NAME` makes a new one")
	}
	if !mirror.Paused {
		_, err = r.store.QueueSync(ctx, mirror.ID, nil)
	}
	return err
}
