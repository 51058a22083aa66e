-- {"short_id": "id~078062329", "cursor": "3e286f9cf849-194", "token": "dgd_JiPVer4cEiz2oZu_GR67PmBZ4oeHfBPWHuG6grK7q6w", "session": "3ZQYl6k_DbtaSP45shzSCSt3mFfwNYu5EA9ZblrCMEE"}
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.approvals (
    id text NOT NULL,
    fingerprint text NOT NULL,
    shelf text NOT NULL,
    tool text NOT NULL,
    arguments json NOT NULL,
    preview text,
    caller text NOT NULL,
    role text,
    state text NOT NULL,
    requested_at double precision NOT NULL,
    expires_at double precision NOT NULL,
    already_ran_at double precision,
    decided_by text,
    decided_at double precision,
    reason text,
    answered_at double precision,
    description text,
    binding text,
    session text,
    scope text,
    call_id text,
    revoked_by text,
    in_doubt_at double precision,
    revoked_at double precision,
    once_key text
);
CREATE TABLE public.calls (
    id text NOT NULL,
    at double precision NOT NULL,
    shelf text NOT NULL,
    tool text NOT NULL,
    risk text,
    caller text NOT NULL,
    role text,
    arguments json,
    ok boolean,
    error text,
    category text,
    message text,
    hint text,
    milliseconds double precision,
    result_bytes integer,
    attempts integer NOT NULL,
    dry_run boolean NOT NULL,
    replayed boolean NOT NULL,
    truncated boolean NOT NULL,
    repairs json,
    faults json,
    approval_id text,
    parent_id text,
    run_id text,
    traceback text,
    first_id text,
    settled text,
    settled_by text,
    ends_by double precision,
    settled_at double precision
);
CREATE TABLE public.console_sessions (
    digest text NOT NULL,
    shelf text NOT NULL,
    person text NOT NULL,
    token_id text,
    expires_at double precision NOT NULL
);
CREATE TABLE public.cut_results (
    id text NOT NULL,
    shelf text NOT NULL,
    caller text NOT NULL,
    role text,
    expires_at double precision NOT NULL,
    size bigint NOT NULL,
    layout json NOT NULL
);
CREATE TABLE public.dogudana_version (
    version integer
);
CREATE TABLE public.eval_replies (
    key text NOT NULL,
    at double precision NOT NULL,
    reply json NOT NULL
);
CREATE TABLE public.evals (
    id text NOT NULL,
    at double precision NOT NULL,
    shelf text NOT NULL,
    model text NOT NULL,
    cases_file text NOT NULL,
    cases integer NOT NULL,
    tool_accuracy double precision NOT NULL,
    call_accuracy double precision NOT NULL,
    report json NOT NULL
);
CREATE TABLE public.logins (
    key text NOT NULL,
    value text NOT NULL,
    expires_at double precision
);
CREATE TABLE public.once_keys (
    key text NOT NULL,
    shelf text NOT NULL,
    tool text NOT NULL,
    fingerprint text NOT NULL,
    arguments json,
    call_id text NOT NULL,
    started_at double precision NOT NULL,
    alive_until double precision NOT NULL,
    lifetime double precision,
    done_at double precision,
    result text,
    settled_by text,
    caller text,
    step_of text
);
CREATE TABLE public.quotas (
    account text NOT NULL,
    spent_until double precision NOT NULL
);
CREATE TABLE public.rates (
    call_id text NOT NULL,
    shelf text NOT NULL,
    tool text NOT NULL,
    at double precision NOT NULL
);
CREATE TABLE public.result_chunks (
    result_id text NOT NULL,
    number integer NOT NULL,
    data bytea NOT NULL
);
CREATE TABLE public.runs (
    id text NOT NULL,
    shelf text NOT NULL,
    agent text,
    caller text NOT NULL,
    settings json NOT NULL,
    unattended boolean NOT NULL,
    started_at double precision NOT NULL,
    updated_at double precision NOT NULL,
    stopped text,
    approval_id text,
    error text,
    history json NOT NULL,
    unmasked json,
    driver text,
    driven_until double precision,
    claims json DEFAULT '{}'::json NOT NULL
);
CREATE TABLE public.short_ids (
    shelf text NOT NULL,
    short text NOT NULL,
    original text NOT NULL
);
CREATE TABLE public.snapshots (
    shelf text NOT NULL,
    server text NOT NULL,
    launch text NOT NULL,
    snapshot json NOT NULL
);
CREATE TABLE public.tokens (
    id text NOT NULL,
    digest text NOT NULL,
    shelf text NOT NULL,
    name text NOT NULL,
    role text,
    console boolean NOT NULL,
    created_at double precision NOT NULL,
    revoked_at double precision,
    claims json DEFAULT '{}'::json NOT NULL
);
INSERT INTO public.approvals VALUES ('apr_0a56a9cc15b9', '4cfa4979032ccca540e9ed806429c9001f1e7c3f490d3a900c287e28b7e2715b', 'desk', 'pay', '{"order":"済み"}', NULL, 'hanako', NULL, 'spent', 1798000000, 1798604800, NULL, 'taro', 1798000000, NULL, 1798000000, 'Pay an order.', NULL, NULL, NULL, 'call_4d8046c16133530c', NULL, NULL, NULL, 'a754bfee46cd581cd2bd64e433458a742d2bf5693fd352ee7e6882943f2154a1');
INSERT INTO public.approvals VALUES ('apr_6ce4238fd03b', '38c1d90e13388ea76ddf94f1975efc852078936519cbd13e640c20d0de68ca4c', 'desk', 'pay', '{"order":"crash"}', NULL, 'hanako', NULL, 'spent', 1798000000, 1798604800, NULL, 'taro', 1798000000, NULL, 1798000000, 'Pay an order.', NULL, NULL, NULL, 'call_4d80c917e4daa611', NULL, NULL, NULL, 'f2c2f99ad3c6f59277dabf95ab36a7cc845f8c12ec7cf360f94769cd8d86d31f');
INSERT INTO public.approvals VALUES ('apr_a351c2967f55', '4029ba4c1812155b0e3591f7e6bea323412e1aeb85346e1189dd502adb8fbe2a', 'desk', 'pay', '{"order":"approved"}', NULL, 'hanako', NULL, 'approved', 1798000000, 1798604800, NULL, 'taro', 1798000000, NULL, NULL, 'Pay an order.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '25337d91e91b014db5c9fa190d43dc39a44fe1f1f248fe8d85a85ae5f757c93b');
INSERT INTO public.approvals VALUES ('apr_16b9346ebd68', 'c3e08de2cc97b41cf2088fe5af618bbb31fbf83e284ae433c6c272872a7478ad', 'desk', 'pay', '{"order":"rejected"}', NULL, 'hanako', NULL, 'rejected', 1798000000, 1798604800, NULL, 'taro', 1798000000, '高すぎます', NULL, 'Pay an order.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'aeee21fa9edf2602299451d91bfa3243f9048e46c6ebc9001ce4d5e3812d2dae');
INSERT INTO public.approvals VALUES ('apr_3c4e31481627', 'a97111f68bb9af40e9f512a228ece7896c960c480fb530e2ddcea713ed5ec8d5', 'desk', 'pay', '{"order":"pending"}', NULL, 'hanako', NULL, 'pending', 1798000000, 1798604800, NULL, NULL, NULL, NULL, NULL, 'Pay an order.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'd859f67a00ab8085c236f271974b8ebef12d39c9b138b98a5c415ea7b338cb5e');
INSERT INTO public.calls VALUES ('call_4d809cc5c41ac172', 1798682963.238489, 'desk', 'pay', 'destructive', 'hanako', NULL, '{"order":"済み"}', false, 'APPROVAL_REQUIRED', 'permission', 'pay needs a person''s approval, and has not run. The request apr_0a56a9cc15b9 waits until 2026-12-30T04:26:40Z.', 'Tell the user that apr_0a56a9cc15b9 waits for a decision. Once they have decided, repeat this call with the same arguments. You cannot approve it yourself.', -682963238.4889126, 460, 0, false, false, false, NULL, NULL, 'apr_0a56a9cc15b9', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.calls VALUES ('call_4d8046c16133530c', 1798682963.5679955, 'desk', 'pay', 'destructive', 'hanako', NULL, '{"order":"済み"}', true, NULL, NULL, NULL, NULL, -682963567.9955482, 17, 1, false, false, false, NULL, NULL, 'apr_0a56a9cc15b9', NULL, NULL, NULL, NULL, NULL, NULL, 1798000060, NULL);
INSERT INTO public.calls VALUES ('call_4d80da6a7d5c9a38', 1798682963.7210624, 'desk', 'pay', 'destructive', 'hanako', NULL, '{"order":"crash"}', false, 'APPROVAL_REQUIRED', 'permission', 'pay needs a person''s approval, and has not run. The request apr_6ce4238fd03b waits until 2026-12-30T04:26:40Z.', 'Tell the user that apr_6ce4238fd03b waits for a decision. Once they have decided, repeat this call with the same arguments. You cannot approve it yourself.', -682963721.0624218, 459, 0, false, false, false, NULL, NULL, 'apr_6ce4238fd03b', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.calls VALUES ('call_4d804b872bfc3b1c', 1798682963.9467154, 'desk', 'pay', 'destructive', 'hanako', NULL, '{"order":"approved"}', false, 'APPROVAL_REQUIRED', 'permission', 'pay needs a person''s approval, and has not run. The request apr_a351c2967f55 waits until 2026-12-30T04:26:40Z.', 'Tell the user that apr_a351c2967f55 waits for a decision. Once they have decided, repeat this call with the same arguments. You cannot approve it yourself.', -682963946.7153549, 462, 0, false, false, false, NULL, NULL, 'apr_a351c2967f55', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.calls VALUES ('call_4d802d148cd9b6e3', 1798682964.0708573, 'desk', 'pay', 'destructive', 'hanako', NULL, '{"order":"rejected"}', false, 'APPROVAL_REQUIRED', 'permission', 'pay needs a person''s approval, and has not run. The request apr_16b9346ebd68 waits until 2026-12-30T04:26:40Z.', 'Tell the user that apr_16b9346ebd68 waits for a decision. Once they have decided, repeat this call with the same arguments. You cannot approve it yourself.', -682964070.8572865, 462, 0, false, false, false, NULL, NULL, 'apr_16b9346ebd68', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.calls VALUES ('call_4d80d4f610edc3d5', 1798682964.2229955, 'desk', 'pay', 'destructive', 'hanako', NULL, '{"order":"pending"}', false, 'APPROVAL_REQUIRED', 'permission', 'pay needs a person''s approval, and has not run. The request apr_3c4e31481627 waits until 2026-12-30T04:26:40Z.', 'Tell the user that apr_3c4e31481627 waits for a decision. Once they have decided, repeat this call with the same arguments. You cannot approve it yourself.', -682964222.9955196, 461, 0, false, false, false, NULL, NULL, 'apr_3c4e31481627', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.calls VALUES ('call_4d80e6da19f86d4e', 1798682969.8989058, 'desk', 'find', 'read', 'root', NULL, '{}', true, NULL, NULL, NULL, NULL, -682969898.9057541, 21, 1, false, false, false, NULL, NULL, NULL, NULL, 'run_79c04ea2db2661c0', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.calls VALUES ('call_4d80c917e4daa611', 1798682963.8609483, 'desk', 'pay', 'destructive', 'hanako', NULL, '{"order":"crash"}', false, 'INTERNAL_ERROR', 'internal', 'The tool failed unexpectedly. The reference is call_4d80c917e4daa611.', 'Do not repeat it. Ask the user to check, and to record the answer in the console or with `dogudana settle call_4d80c917e4daa611`.', -682963860.9483242, 355, 1, false, false, false, NULL, NULL, 'apr_6ce4238fd03b', NULL, NULL, 'RuntimeError', NULL, NULL, NULL, 1798000060, NULL);
INSERT INTO public.calls VALUES ('call_4d8040aae6417cec', 1798682977.211053, 'desk', 'find', 'read', 'hanako', NULL, '{}', true, NULL, NULL, NULL, NULL, -682977211.0528946, 21, 1, false, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.calls VALUES ('call_4d806f179f8e03f8', 1798682977.22958, 'desk', 'read', 'read', 'hanako', NULL, '{}', true, NULL, NULL, NULL, NULL, -682977229.5799255, 442, 1, false, false, true, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.console_sessions VALUES ('576b166b444e67c1aebcfb47d2baa1747e6b48e12a81dcdbe37efa7c35cc211c', 'desk', 'hanako', NULL, 1798043200);
INSERT INTO public.cut_results VALUES ('3e286f9cf849', 'desk', 'hanako', NULL, 1798086400, 1229, '{"tool":"read","filters":[],"max_tokens":200,"max_size":null,"in_bytes":false,"format":null,"wrapped":false,"echo":null,"blocks":[[{"type":"text","text":""},null,0,590]],"parts":[[0,590,0,0,false,"",0]],"divide":590,"lines_before":[0,100]}');
INSERT INTO public.dogudana_version VALUES (14);
INSERT INTO public.eval_replies VALUES ('e3ebfa6ee6005ed317d10e1b53a78d8edf8911e9648c2e6ff39e8a2209f9e383', 1798682975.996075, '{"text":"","calls":[{"name":"find","arguments":"{}"}],"usage":{"input":70,"cached":30,"cache_write":0,"output":5},"model":"scripted","notes":[],"preface":"","cut_short":false,"native":{"parts":[{"tool_name":"find","args":"{}","tool_call_id":"functions.find:0","tool_kind":null,"ui_visibility":null,"id":null,"provider_name":null,"provider_details":null,"part_kind":"tool-call"}],"usage":{"input_tokens":100,"cache_write_tokens":0,"cache_write_1h_tokens":0,"cache_read_tokens":30,"output_tokens":5,"output_reasoning_tokens":0,"input_audio_tokens":0,"cache_audio_read_tokens":0,"output_audio_tokens":0,"audio_seconds":0.0,"details":{},"cost":null},"model_name":"smollm2","model_id":null,"timestamp":"2026-12-31T02:09:35.875747Z","request_timestamp":"2026-12-31T02:09:35.846741Z","duration":"PT0.049486S","kind":"response","provider_name":"openai-compatible","provider_url":"http://127.0.0.1:35469/v1/","pricing_provider":null,"canonical_system":null,"provider_details":{"finish_reason":"tool_calls","timestamp":"2026-09-21T14:13:20Z"},"provider_response_id":"chatcmpl-3","finish_reason":"tool_call","run_id":null,"conversation_id":null,"metadata":null,"workspace_ref":null,"history_digest":null,"failed_attempts":null,"state":"complete"},"flaw":null,"kind":"reply"}');
INSERT INTO public.evals VALUES ('eval_6a282f53', 1798682976.003282, 'desk', 'openai-compatible:smollm2', 'cases.jsonl', 1, 1, 1, '{"format":1,"shelf":"desk","label":"shelf.toml","shelf_digest":"4f53cda18c2b","model":"openai-compatible:smollm2","settings":{"provider":"openai-compatible","model":"smollm2","temperature":null,"max_output_tokens":null,"role":null,"instructions":"","max_rounds":5,"repeats":1},"cost":null,"cases":1,"tool_accuracy":1.0,"call_accuracy":1.0,"accuracy":1.0,"intervals":{"tool_accuracy":[0.2065493143772375,1.0],"call_accuracy":[0.2065493143772375,1.0],"accuracy":[0.2065493143772375,1.0]},"tasks":0,"written_by":{},"failures":{},"confusion":[{"expected":"find","called":"find","count":1}],"rounds":1.0,"tokens":{"input":70,"cached":30,"cache_write":0,"output":5},"definition_tokens":10,"cut_short":0,"results":[{"id":"cases.jsonl:1","repeat":0,"prompt":"Find it","expected":["find"],"calls":[{"tool":"find","arguments":{}}],"answer":"","ok":true,"tool_ok":true,"failure":null,"reason":null}],"unscored":[],"cases_file":"cases.jsonl","skipped":0}');
INSERT INTO public.logins VALUES ('login', '{}', NULL);
INSERT INTO public.once_keys VALUES ('a754bfee46cd581cd2bd64e433458a742d2bf5693fd352ee7e6882943f2154a1', 'desk', 'pay', '66d6f3a57ae4e079efe1521d073ed15b1e2bc3f454ea4657fc24119f099884ae', '{"order":"済み"}', 'call_4d8046c16133530c', 1798000000, 1798000005, 86400, 1798000000, '[[{"type": "text", "text": "{\"paid\":\"\u6e08\u307f\"}"}], {"paid": "\u6e08\u307f"}, {}, false]', NULL, 'hanako', NULL);
INSERT INTO public.once_keys VALUES ('f2c2f99ad3c6f59277dabf95ab36a7cc845f8c12ec7cf360f94769cd8d86d31f', 'desk', 'pay', 'af12af93793292e24518ed71d50ce9ed60f132168fd666d80c8d66e0e2e02386', '{"order":"crash"}', 'call_4d80c917e4daa611', 1798000000, 0, 86400, NULL, NULL, NULL, 'hanako', NULL);
INSERT INTO public.quotas VALUES ('account', 1798003600);
INSERT INTO public.rates VALUES ('call_4d8046c16133530c', 'desk', 'pay', 1798000000);
INSERT INTO public.rates VALUES ('call_4d80c917e4daa611', 'desk', 'pay', 1798000000);
INSERT INTO public.result_chunks VALUES ('3e286f9cf849', 0, '\x3020e8a18ce79bae0a3120e8a18ce79bae0a3220e8a18ce79bae0a3320e8a18ce79bae0a3420e8a18ce79bae0a3520e8a18ce79bae0a3620e8a18ce79bae0a3720e8a18ce79bae0a3820e8a18ce79bae0a3920e8a18ce79bae0a313020e8a18ce79bae0a313120e8a18ce79bae0a313220e8a18ce79bae0a313320e8a18ce79bae0a313420e8a18ce79bae0a313520e8a18ce79bae0a313620e8a18ce79bae0a313720e8a18ce79bae0a313820e8a18ce79bae0a313920e8a18ce79bae0a323020e8a18ce79bae0a323120e8a18ce79bae0a323220e8a18ce79bae0a323320e8a18ce79bae0a323420e8a18ce79bae0a323520e8a18ce79bae0a323620e8a18ce79bae0a323720e8a18ce79bae0a323820e8a18ce79bae0a323920e8a18ce79bae0a333020e8a18ce79bae0a333120e8a18ce79bae0a333220e8a18ce79bae0a333320e8a18ce79bae0a333420e8a18ce79bae0a333520e8a18ce79bae0a333620e8a18ce79bae0a333720e8a18ce79bae0a333820e8a18ce79bae0a333920e8a18ce79bae0a343020e8a18ce79bae0a343120e8a18ce79bae0a343220e8a18ce79bae0a343320e8a18ce79bae0a343420e8a18ce79bae0a343520e8a18ce79bae0a343620e8a18ce79bae0a343720e8a18ce79bae0a343820e8a18ce79bae0a343920e8a18ce79bae0a353020e8a18ce79bae0a353120e8a18ce79bae0a353220e8a18ce79bae0a353320e8a18ce79bae0a353420e8a18ce79bae0a353520e8a18ce79bae0a353620e8a18ce79bae0a353720e8a18ce79bae0a353820e8a18ce79bae0a353920e8a18ce79bae0a363020e8a18ce79bae0a363120e8a18ce79bae0a363220e8a18ce79bae0a363320e8a18ce79bae0a363420e8a18ce79bae0a363520e8a18ce79bae0a363620e8a18ce79bae0a363720e8a18ce79bae0a363820e8a18ce79bae0a363920e8a18ce79bae0a373020e8a18ce79bae0a373120e8a18ce79bae0a373220e8a18ce79bae0a373320e8a18ce79bae0a373420e8a18ce79bae0a373520e8a18ce79bae0a373620e8a18ce79bae0a373720e8a18ce79bae0a373820e8a18ce79bae0a373920e8a18ce79bae0a383020e8a18ce79bae0a383120e8a18ce79bae0a383220e8a18ce79bae0a383320e8a18ce79bae0a383420e8a18ce79bae0a383520e8a18ce79bae0a383620e8a18ce79bae0a383720e8a18ce79bae0a383820e8a18ce79bae0a383920e8a18ce79bae0a393020e8a18ce79bae0a393120e8a18ce79bae0a393220e8a18ce79bae0a393320e8a18ce79bae0a393420e8a18ce79bae0a393520e8a18ce79bae0a393620e8a18ce79bae0a393720e8a18ce79bae0a393820e8a18ce79bae0a393920e8a18ce79bae0a');
INSERT INTO public.runs VALUES ('run_79c04ea2db2661c0', 'desk', NULL, 'root', '{"models":["smollm2 (openai-compatible)"]}', false, 1798682969.603245, 1798000000, 'done', NULL, NULL, '[{"text":"探して","cut":null,"kind":"prompt"},{"text":"","calls":[{"name":"find","arguments":"{}"}],"usage":{"input":70,"cached":30,"cache_write":0,"output":5},"model":"smollm2 (openai-compatible)","notes":[],"preface":"","cut_short":false,"native":{"parts":[{"tool_name":"find","args":"{}","tool_call_id":"functions.find:0","tool_kind":null,"ui_visibility":null,"id":null,"provider_name":null,"provider_details":null,"part_kind":"tool-call"}],"usage":{"input_tokens":100,"cache_write_tokens":0,"cache_write_1h_tokens":0,"cache_read_tokens":30,"output_tokens":5,"output_reasoning_tokens":0,"input_audio_tokens":0,"cache_audio_read_tokens":0,"output_audio_tokens":0,"audio_seconds":0.0,"details":{},"cost":null},"model_name":"smollm2","model_id":null,"timestamp":"2026-12-31T02:09:29.704942Z","request_timestamp":"2026-12-31T02:09:29.678949Z","duration":"PT0.044027S","kind":"response","provider_name":"openai-compatible","provider_url":"http://127.0.0.1:35469/v1/","pricing_provider":null,"canonical_system":null,"provider_details":{"finish_reason":"tool_calls","timestamp":"2026-09-21T14:13:20Z"},"provider_response_id":"chatcmpl-1","finish_reason":"tool_call","run_id":null,"conversation_id":null,"metadata":null,"workspace_ref":null,"history_digest":null,"failed_attempts":null,"state":"complete"},"flaw":null,"kind":"reply"},{"position":0,"text":"{\"id\":\"id~078062329\"}","error":null,"images":[],"kind":"outcome"},{"text":"見つかりました。","calls":[],"usage":{"input":70,"cached":30,"cache_write":0,"output":5},"model":"smollm2 (openai-compatible)","notes":[],"preface":"","cut_short":false,"native":{"parts":[{"content":"見つかりました。","id":null,"provider_name":null,"provider_details":null,"citations":null,"part_kind":"text"}],"usage":{"input_tokens":100,"cache_write_tokens":0,"cache_write_1h_tokens":0,"cache_read_tokens":30,"output_tokens":5,"output_reasoning_tokens":0,"input_audio_tokens":0,"cache_audio_read_tokens":0,"output_audio_tokens":0,"audio_seconds":0.0,"details":{},"cost":null},"model_name":"smollm2","model_id":null,"timestamp":"2026-12-31T02:09:29.999301Z","request_timestamp":"2026-12-31T02:09:29.983781Z","duration":"PT0.016045S","kind":"response","provider_name":"openai-compatible","provider_url":"http://127.0.0.1:35469/v1/","pricing_provider":null,"canonical_system":null,"provider_details":{"finish_reason":"stop","timestamp":"2026-09-21T14:13:20Z"},"provider_response_id":"chatcmpl-2","finish_reason":"stop","run_id":null,"conversation_id":null,"metadata":null,"workspace_ref":null,"history_digest":null,"failed_attempts":null,"state":"complete"},"flaw":null,"kind":"reply"}]', NULL, NULL, NULL, '{}');
INSERT INTO public.short_ids VALUES ('["desk", "root"]', 'id~078062329', '0b9f3c1e-7a52-4d08-9c64-2f1e8d5a7b30');
INSERT INTO public.short_ids VALUES ('["desk", "hanako"]', 'id~078062329', '0b9f3c1e-7a52-4d08-9c64-2f1e8d5a7b30');
INSERT INTO public.snapshots VALUES ('desk', 'server', 'launch', '{"instructions":"Ask.","capabilities":{},"tools":[{"name":"find","description":"Find it.","inputSchema":{"type":"object"}}],"prompts":[]}');
INSERT INTO public.tokens VALUES ('tok_a595fac1572e', '22858d9e02494e09b067fb9089f1178c60544afbfdc4888662ca428e2cacabfb', 'desk', 'bot', 'reader', false, 1798000000, NULL, '{}');
ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.calls
    ADD CONSTRAINT calls_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.console_sessions
    ADD CONSTRAINT console_sessions_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY public.cut_results
    ADD CONSTRAINT cut_results_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.eval_replies
    ADD CONSTRAINT eval_replies_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.evals
    ADD CONSTRAINT evals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.logins
    ADD CONSTRAINT logins_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.once_keys
    ADD CONSTRAINT once_keys_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.quotas
    ADD CONSTRAINT quotas_pkey PRIMARY KEY (account);
ALTER TABLE ONLY public.rates
    ADD CONSTRAINT rates_pkey PRIMARY KEY (call_id);
ALTER TABLE ONLY public.result_chunks
    ADD CONSTRAINT result_chunks_pkey PRIMARY KEY (result_id, number);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.short_ids
    ADD CONSTRAINT short_ids_pkey PRIMARY KEY (shelf, short);
ALTER TABLE ONLY public.snapshots
    ADD CONSTRAINT snapshots_pkey PRIMARY KEY (shelf, server);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_digest_key UNIQUE (digest);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);
CREATE INDEX approvals_by_call ON public.approvals USING btree (fingerprint);
CREATE INDEX approvals_by_session ON public.approvals USING btree (session) WHERE (session IS NOT NULL);
CREATE INDEX approvals_by_shelf ON public.approvals USING btree (shelf, requested_at);
CREATE INDEX approvals_standing ON public.approvals USING btree (binding) WHERE (scope IS NOT NULL);
CREATE INDEX calls_by_approval ON public.calls USING btree (shelf, approval_id, at) WHERE (approval_id IS NOT NULL);
CREATE INDEX calls_by_first ON public.calls USING btree (shelf, first_id, at) WHERE (first_id IS NOT NULL);
CREATE INDEX calls_by_parent ON public.calls USING btree (shelf, parent_id, at) WHERE (parent_id IS NOT NULL);
CREATE INDEX calls_by_run ON public.calls USING btree (shelf, run_id, at) WHERE (run_id IS NOT NULL);
CREATE INDEX calls_by_shelf ON public.calls USING btree (shelf, at);
CREATE INDEX calls_by_tool ON public.calls USING btree (shelf, tool, at);
CREATE INDEX calls_cut_off ON public.calls USING btree (shelf, at) WHERE ((settled IS NULL) AND ((ok IS NULL) OR (error = ANY (ARRAY['OUTCOME_UNKNOWN'::text, 'CANCELLED'::text]))));
CREATE INDEX cut_results_by_age ON public.cut_results USING btree (expires_at, size);
CREATE INDEX eval_replies_by_age ON public.eval_replies USING btree (at);
CREATE INDEX evals_by_shelf ON public.evals USING btree (shelf, at);
CREATE INDEX once_keys_by_action ON public.once_keys USING btree (step_of);
CREATE INDEX once_keys_by_call ON public.once_keys USING btree (call_id);
CREATE INDEX once_keys_open ON public.once_keys USING btree (shelf) WHERE (done_at IS NULL);
CREATE INDEX rates_by_tool ON public.rates USING btree (shelf, tool, at);
CREATE INDEX runs_by_shelf ON public.runs USING btree (shelf, started_at);
CREATE INDEX runs_by_state ON public.runs USING btree (shelf, stopped);
