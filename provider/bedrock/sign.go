package bedrock

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/provider/internal/cloud"
)

type signer struct {
	v4          *v4.Signer
	credentials *aws.CredentialsCache
	region      string
}

func newSigner(credentials aws.CredentialsProvider, region string) signer {
	cache, ok := credentials.(*aws.CredentialsCache)
	if !ok {
		cache = aws.NewCredentialsCache(credentials)
	}
	return signer{v4.NewSigner(), cache, region}
}

// sign returns the session token, which AWS quotes when it refuses a signature.
func (s signer) sign(req *http.Request) (policy.Secret, error) {
	credentials, err := s.credentials.Retrieve(req.Context())
	if _, ok := errors.AsType[*processcreds.ProviderError](err); ok { // it may quote the program's output
		err = errors.New("the profile's credential_process failed, or did not print credentials")
	}
	if err != nil {
		return policy.Secret{}, cloud.NoCredentials(err)
	}
	body, err := req.GetBody()
	if err != nil {
		return policy.Secret{}, err
	}
	defer body.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, body); err != nil {
		return policy.Secret{}, err
	}
	err = s.v4.SignHTTP(req.Context(), credentials, req, hex.EncodeToString(hash.Sum(nil)), "bedrock", s.region, time.Now())
	return policy.NewSecret(credentials.SessionToken), err
}
