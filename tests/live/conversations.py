"""A hand-written loop's two steps for each provider, through its official client."""

import importlib


class Conversation:
    """With `base_url`, it talks to that server with dummy credentials; without, to the provider with yours."""

    name: str
    sdk: str

    def __init__(self, model, prompt, base_url=None, most_tokens=4000, sampling=None):
        self.model, self.most_tokens, self.sampling = model, most_tokens, sampling
        self.adapter = importlib.import_module(f"toolcast_adapters.{self.name}")
        self.client = self.connect(importlib.import_module(self.sdk), base_url)
        self.history = [self.user(prompt)]

    def user(self, text):
        return {"role": "user", "content": text}

    def ask(self, definitions):
        """Send the history, add the model's turn to it, and return the SDK's response."""
        raise NotImplementedError

    def run(self, tools, deps, most_requests, **options):
        """Loop until the model calls no tool. A refusal by the provider is raised by its client."""
        api = self.adapter.export(tools, **options)
        for _ in range(most_requests):
            if not (results := api.run_sync(self.ask(api.definitions), deps=deps)):
                return
            self.history += results
        raise AssertionError("the model never stopped calling tools")


def _local(base_url):
    return {"base_url": base_url, "api_key": "dummy", "max_retries": 0} if base_url else {}


class OpenAIChat(Conversation):
    name, sdk = "openai_chat", "openai"

    def connect(self, openai, base_url):
        return openai.OpenAI(**_local(base_url))

    def ask(self, definitions):
        response = self.client.chat.completions.create(
            model=self.model,
            messages=self.history,
            tools=definitions,
            max_completion_tokens=self.most_tokens,
            extra_body=self.sampling,
        )
        self.history.append(response.choices[0].message)
        return response


class OpenAIResponses(OpenAIChat):
    name = "openai_responses"

    def ask(self, definitions):
        response = self.client.responses.create(
            model=self.model,
            input=self.history,
            tools=definitions,
            max_output_tokens=self.most_tokens,
            extra_body=self.sampling,
        )
        self.history += response.output
        return response


class Anthropic(Conversation):
    name = sdk = "anthropic"

    def connect(self, anthropic, base_url):
        return anthropic.Anthropic(**_local(base_url))

    def ask(self, definitions):
        response = self.client.messages.create(
            model=self.model,
            max_tokens=self.most_tokens,
            messages=self.history,
            tools=definitions,
            extra_body=self.sampling,
        )
        self.history.append({"role": "assistant", "content": response.content})
        return response


class Gemini(Conversation):
    name, sdk = "gemini", "google.genai"

    def connect(self, genai, base_url):
        if base_url:
            return genai.Client(vertexai=False, api_key="dummy", http_options={"base_url": base_url})
        return genai.Client()

    def user(self, text):
        return {"role": "user", "parts": [{"text": text}]}

    def ask(self, definitions):
        response = self.client.models.generate_content(
            model=self.model, contents=self.history, config={"tools": definitions}
        )
        self.history.append(response.candidates[0].content)
        return response


class Bedrock(Conversation):
    name, sdk = "bedrock", "boto3"

    def connect(self, boto3, base_url):
        dummy = {"aws_access_key_id": "dummy", "aws_secret_access_key": "dummy", "region_name": "us-east-1"}
        return boto3.client("bedrock-runtime", **({"endpoint_url": base_url, **dummy} if base_url else {}))

    def user(self, text):
        return {"role": "user", "content": [{"text": text}]}

    def ask(self, definitions):
        response = self.client.converse(
            modelId=self.model, messages=self.history, toolConfig={"tools": definitions}
        )
        self.history.append(response["output"]["message"])
        return response


CONVERSATIONS = {kind.name: kind for kind in (OpenAIChat, OpenAIResponses, Anthropic, Gemini, Bedrock)}
