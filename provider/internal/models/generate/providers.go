package main

// A source says where a provider's row comes from. What is set here is what
// catwalk lacks, or has in a form that lode cannot use.
type source struct {
	name         string
	catwalk      string // the name of its file there
	baseURL      string
	keyVariable  string
	defaultModel string
}

// sources are in the order in which their keys choose a default model. Only
// those with a default take part, so a token with other uses chooses none.
var sources = []source{
	{name: "anthropic", catwalk: "anthropic", baseURL: "https://api.anthropic.com/v1", defaultModel: "claude-sonnet-5-5"},
	{name: "openai", catwalk: "openai", baseURL: "https://api.openai.com/v1", defaultModel: "gpt-6.1-sol"},
	{name: "gemini", catwalk: "gemini", baseURL: "https://generativelanguage.googleapis.com/v1beta", defaultModel: "gemini-4-argon"},
	{name: "openrouter", catwalk: "openrouter", defaultModel: "anthropic/claude-sonnet-5.5"},
	{name: "vercel-ai-gateway", catwalk: "vercel", keyVariable: "AI_GATEWAY_API_KEY", defaultModel: "anthropic/claude-sonnet-5.5"},
	{name: "opencode", catwalk: "opencode-zen", defaultModel: "claude-sonnet-5-5"},
	{name: "xai", catwalk: "xai", defaultModel: "grok-4.5"},
	{name: "deepseek", catwalk: "deepseek", defaultModel: "deepseek-v4-pro"},
	{name: "moonshotai", catwalk: "moonshot", defaultModel: "kimi-k3"},
	{name: "kimi-coding", catwalk: "kimi", baseURL: "https://api.kimi.com/coding/v1", defaultModel: "k3"},
	{name: "zai", catwalk: "zai", defaultModel: "glm-5.2"},
	{name: "minimax", catwalk: "minimax", baseURL: "https://api.minimax.io/anthropic/v1", defaultModel: "MiniMax-M3"},
	{name: "fireworks", catwalk: "fireworks", defaultModel: "accounts/fireworks/models/glm-5p3"},
	{name: "baseten", catwalk: "baseten", defaultModel: "zai-org/GLM-5.3"},
	{name: "cerebras", catwalk: "cerebras", defaultModel: "gpt-oss-120b"},
	{name: "groq", catwalk: "groq", defaultModel: "moonshotai/kimi-k2-instruct-0905"},
	{name: "mistral", baseURL: "https://api.mistral.ai/v1", keyVariable: "MISTRAL_API_KEY", defaultModel: "mistral-medium-latest"},

	{name: "azure", catwalk: "azure"},
	{name: "bedrock", catwalk: "bedrock-united-states", keyVariable: "AWS_BEARER_TOKEN_BEDROCK"},
	{name: "vertex", catwalk: "vertexai"},

	{name: "github-copilot", catwalk: "copilot", keyVariable: "COPILOT_GITHUB_TOKEN"},
	{name: "huggingface", catwalk: "huggingface"},
	{name: "meta", baseURL: "https://api.meta.ai/v1", keyVariable: "META_API_KEY"},
	{name: "minimax-cn", catwalk: "minimax-china", baseURL: "https://api.minimaxi.com/anthropic/v1", keyVariable: "MINIMAX_CN_API_KEY"},
	{name: "moonshotai-cn", baseURL: "https://api.moonshot.cn/v1", keyVariable: "MOONSHOT_API_KEY"},
	{name: "nvidia", baseURL: "https://integrate.api.nvidia.com/v1", keyVariable: "NVIDIA_API_KEY"},
	{name: "opencode-go", catwalk: "opencode-go"},
	{name: "qwen-token-plan", baseURL: "https://token-plan.ap-southeast-1.maas.aliyuncs.com/compatible-mode/v1", keyVariable: "QWEN_TOKEN_PLAN_API_KEY"},
	{name: "qwen-token-plan-cn", baseURL: "https://token-plan.cn-beijing.maas.aliyuncs.com/compatible-mode/v1", keyVariable: "QWEN_TOKEN_PLAN_CN_API_KEY"},
	{name: "qwen-token-plan-individual", baseURL: "https://token-plan.ap-southeast-1.maas.aliyuncs.com/compatible-mode/v1", keyVariable: "QWEN_TOKEN_PLAN_API_KEY"},
	{name: "radius", baseURL: "https://radius.pi.dev/v1", keyVariable: "RADIUS_API_KEY"},
	{name: "scaleway", catwalk: "scaleway"},
	{name: "together", baseURL: "https://api.together.ai/v1", keyVariable: "TOGETHER_API_KEY"},
	{name: "xiaomi", baseURL: "https://api.xiaomimimo.com/v1", keyVariable: "XIAOMI_API_KEY"},
	{name: "xiaomi-token-plan-ams", baseURL: "https://token-plan-ams.xiaomimimo.com/v1", keyVariable: "XIAOMI_TOKEN_PLAN_AMS_API_KEY"},
	{name: "xiaomi-token-plan-cn", baseURL: "https://token-plan-cn.xiaomimimo.com/v1", keyVariable: "XIAOMI_TOKEN_PLAN_CN_API_KEY"},
	{name: "xiaomi-token-plan-sgp", baseURL: "https://token-plan-sgp.xiaomimimo.com/v1", keyVariable: "XIAOMI_TOKEN_PLAN_SGP_API_KEY"},
	{name: "zai-coding-cn", catwalk: "zhipu-coding"},
	{name: "ollama", baseURL: "http://127.0.0.1:11434/v1"},
	{name: "llama.cpp", baseURL: "http://127.0.0.1:8080/v1"},
	{name: "ant-ling"},
	{name: "openai-compatible"},
}
