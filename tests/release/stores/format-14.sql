-- {"short_id": "id~078062329", "cursor": "b0d14d881ec9-194", "token": "dgd_f6h0Aqx8RQv4spYMgDYdqda0d0Ss8uROr1u5GGciPb4", "session": "9-Mpql3HxomDScgehgK569TGT4IflVa_BHKy8Vsdt4o"}
BEGIN TRANSACTION;
CREATE TABLE approvals (
	id TEXT NOT NULL, 
	fingerprint TEXT NOT NULL, 
	shelf TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	arguments JSON NOT NULL, 
	preview TEXT, 
	caller TEXT NOT NULL, 
	role TEXT, 
	state TEXT NOT NULL, 
	requested_at DOUBLE NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	already_ran_at DOUBLE, 
	decided_by TEXT, 
	decided_at DOUBLE, 
	reason TEXT, 
	answered_at DOUBLE, description TEXT, binding TEXT, session TEXT, scope TEXT, call_id TEXT, revoked_by TEXT, in_doubt_at DOUBLE, revoked_at DOUBLE, once_key TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "approvals" VALUES('apr_e8a795442a9c','4cfa4979032ccca540e9ed806429c9001f1e7c3f490d3a900c287e28b7e2715b','desk','pay','{"order":"済み"}',NULL,'hanako',NULL,'spent',1798000000.0,1798604800.0,NULL,'taro',1798000000.0,NULL,1798000000.0,'Pay an order.',NULL,NULL,NULL,'call_4d80675a0054f37d',NULL,NULL,NULL,'a754bfee46cd581cd2bd64e433458a742d2bf5693fd352ee7e6882943f2154a1');
INSERT INTO "approvals" VALUES('apr_75260600a322','38c1d90e13388ea76ddf94f1975efc852078936519cbd13e640c20d0de68ca4c','desk','pay','{"order":"crash"}',NULL,'hanako',NULL,'spent',1798000000.0,1798604800.0,NULL,'taro',1798000000.0,NULL,1798000000.0,'Pay an order.',NULL,NULL,NULL,'call_4d800fcc9f27d045',NULL,NULL,NULL,'f2c2f99ad3c6f59277dabf95ab36a7cc845f8c12ec7cf360f94769cd8d86d31f');
INSERT INTO "approvals" VALUES('apr_0ff3e89ac7a3','4029ba4c1812155b0e3591f7e6bea323412e1aeb85346e1189dd502adb8fbe2a','desk','pay','{"order":"approved"}',NULL,'hanako',NULL,'approved',1798000000.0,1798604800.0,NULL,'taro',1798000000.0,NULL,NULL,'Pay an order.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'25337d91e91b014db5c9fa190d43dc39a44fe1f1f248fe8d85a85ae5f757c93b');
INSERT INTO "approvals" VALUES('apr_246d87696527','c3e08de2cc97b41cf2088fe5af618bbb31fbf83e284ae433c6c272872a7478ad','desk','pay','{"order":"rejected"}',NULL,'hanako',NULL,'rejected',1798000000.0,1798604800.0,NULL,'taro',1798000000.0,'高すぎます',NULL,'Pay an order.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'aeee21fa9edf2602299451d91bfa3243f9048e46c6ebc9001ce4d5e3812d2dae');
INSERT INTO "approvals" VALUES('apr_d54e9d1d7c53','a97111f68bb9af40e9f512a228ece7896c960c480fb530e2ddcea713ed5ec8d5','desk','pay','{"order":"pending"}',NULL,'hanako',NULL,'pending',1798000000.0,1798604800.0,NULL,NULL,NULL,NULL,NULL,'Pay an order.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'d859f67a00ab8085c236f271974b8ebef12d39c9b138b98a5c415ea7b338cb5e');
CREATE TABLE calls (
	id TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	shelf TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	risk TEXT, 
	caller TEXT NOT NULL, 
	role TEXT, 
	arguments JSON, 
	ok BOOLEAN, 
	error TEXT, 
	category TEXT, 
	message TEXT, 
	hint TEXT, 
	milliseconds DOUBLE, 
	result_bytes INTEGER, 
	attempts INTEGER NOT NULL, 
	dry_run BOOLEAN NOT NULL, 
	replayed BOOLEAN NOT NULL, 
	truncated BOOLEAN NOT NULL, 
	repairs JSON, 
	faults JSON, 
	approval_id TEXT, 
	parent_id TEXT, 
	run_id TEXT, 
	traceback TEXT, first_id TEXT, settled TEXT, settled_by TEXT, ends_by DOUBLE, settled_at DOUBLE, 
	PRIMARY KEY (id)
);
INSERT INTO "calls" VALUES('call_4d80333a4d9a1fd1',1.7986291520136210918e+09,'desk','pay','destructive','hanako',NULL,'{"order":"済み"}',0,'APPROVAL_REQUIRED','permission','pay needs a person''s approval, and has not run. The request apr_e8a795442a9c waits until 2026-12-30T04:26:40Z.','Tell the user that apr_e8a795442a9c waits for a decision. Once they have decided, repeat this call with the same arguments. You cannot approve it yourself.',-6.2915201362109184264e+08,460,0,0,0,0,NULL,NULL,'apr_e8a795442a9c',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES('call_4d80675a0054f37d',1.79862915227529215813e+09,'desk','pay','destructive','hanako',NULL,'{"order":"済み"}',1,NULL,NULL,NULL,NULL,-6.29152275292158126834e+08,17,1,0,0,0,NULL,NULL,'apr_e8a795442a9c',NULL,NULL,NULL,NULL,NULL,NULL,1798000060.0,NULL);
INSERT INTO "calls" VALUES('call_4d80d0d1b9d0ab81',1.79862915233413505561e+09,'desk','pay','destructive','hanako',NULL,'{"order":"crash"}',0,'APPROVAL_REQUIRED','permission','pay needs a person''s approval, and has not run. The request apr_75260600a322 waits until 2026-12-30T04:26:40Z.','Tell the user that apr_75260600a322 waits for a decision. Once they have decided, repeat this call with the same arguments. You cannot approve it yourself.',-6.29152334135055541983e+08,459,0,0,0,0,NULL,NULL,'apr_75260600a322',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES('call_4d800fcc9f27d045',1.79862915239430546767e+09,'desk','pay','destructive','hanako',NULL,'{"order":"crash"}',0,'INTERNAL_ERROR','internal','The tool failed unexpectedly. The reference is call_4d800fcc9f27d045.','Do not repeat it. Ask the user to check, and to record the answer in the console or with `dogudana settle call_4d800fcc9f27d045`.',-6.291523943054676056e+08,355,1,0,0,0,NULL,NULL,'apr_75260600a322',NULL,NULL,'RuntimeError',NULL,NULL,NULL,1798000060.0,NULL);
INSERT INTO "calls" VALUES('call_4d80afa296f88e85',1.79862915245787978175e+09,'desk','pay','destructive','hanako',NULL,'{"order":"approved"}',0,'APPROVAL_REQUIRED','permission','pay needs a person''s approval, and has not run. The request apr_0ff3e89ac7a3 waits until 2026-12-30T04:26:40Z.','Tell the user that apr_0ff3e89ac7a3 waits for a decision. Once they have decided, repeat this call with the same arguments. You cannot approve it yourself.',-6.29152457879781723017e+08,462,0,0,0,0,NULL,NULL,'apr_0ff3e89ac7a3',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES('call_4d8021d6c3e60d2f',1.79862915247791266444e+09,'desk','pay','destructive','hanako',NULL,'{"order":"rejected"}',0,'APPROVAL_REQUIRED','permission','pay needs a person''s approval, and has not run. The request apr_246d87696527 waits until 2026-12-30T04:26:40Z.','Tell the user that apr_246d87696527 waits for a decision. Once they have decided, repeat this call with the same arguments. You cannot approve it yourself.',-6.29152477912664413435e+08,462,0,0,0,0,NULL,NULL,'apr_246d87696527',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES('call_4d8095d9bd41d999',1.79862915250269293785e+09,'desk','pay','destructive','hanako',NULL,'{"order":"pending"}',0,'APPROVAL_REQUIRED','permission','pay needs a person''s approval, and has not run. The request apr_d54e9d1d7c53 waits until 2026-12-30T04:26:40Z.','Tell the user that apr_d54e9d1d7c53 waits for a decision. Once they have decided, repeat this call with the same arguments. You cannot approve it yourself.',-6.29152502692937850951e+08,461,0,0,0,0,NULL,NULL,'apr_d54e9d1d7c53',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES('call_4d80c2a9ebd62cac',1.79862915462912130353e+09,'desk','find','read','root',NULL,'{}',1,NULL,NULL,NULL,NULL,-6.29154629121303558348e+08,21,1,0,0,0,NULL,NULL,NULL,NULL,'run_c5cf9523f10a6f4a',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES('call_4d80f75c3ad69b03',1.79862916613743400572e+09,'desk','find','read','hanako',NULL,'{}',1,NULL,NULL,NULL,NULL,-6.29166137434005737303e+08,21,1,0,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES('call_4d80729d1fce266c',1.79862916618051767352e+09,'desk','read','read','hanako',NULL,'{}',1,NULL,NULL,NULL,NULL,-6.2916618051767349241e+08,442,1,0,0,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE console_sessions (
	digest TEXT NOT NULL, 
	shelf TEXT NOT NULL, 
	person TEXT NOT NULL, 
	token_id TEXT, 
	expires_at DOUBLE NOT NULL, 
	PRIMARY KEY (digest)
);
INSERT INTO "console_sessions" VALUES('2f6aeb8208eebd01bf5d008984b66ab344e6d54eeb8a51c438f78c3e8fa7050e','desk','hanako',NULL,1798043200.0);
CREATE TABLE cut_results (
	id TEXT NOT NULL, 
	shelf TEXT NOT NULL, 
	caller TEXT NOT NULL, 
	role TEXT, 
	expires_at DOUBLE NOT NULL, 
	size BIGINT NOT NULL, 
	layout JSON NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "cut_results" VALUES('b0d14d881ec9','desk','hanako',NULL,1798086400.0,1229,'{"tool":"read","filters":[],"max_tokens":200,"max_size":null,"in_bytes":false,"format":null,"wrapped":false,"echo":null,"blocks":[[{"type":"text","text":""},null,0,590]],"parts":[[0,590,0,0,false,"",0]],"divide":590,"lines_before":[0,100]}');
CREATE TABLE dogudana_version (
	version INTEGER
);
INSERT INTO "dogudana_version" VALUES(14);
CREATE TABLE eval_replies (
	"key" TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	reply JSON NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "eval_replies" VALUES('6103275218f1be31bfbdab932aea59b0b9018876e5b3cb60055c23382ef337e7',1.79862916306805944444e+09,'{"text":"","calls":[{"name":"find","arguments":"{}"}],"usage":{"input":70,"cached":30,"cache_write":0,"output":5},"model":"scripted","notes":[],"preface":"","cut_short":false,"native":{"parts":[{"tool_name":"find","args":"{}","tool_call_id":"functions.find:0","tool_kind":null,"ui_visibility":null,"id":null,"provider_name":null,"provider_details":null,"part_kind":"tool-call"}],"usage":{"input_tokens":100,"cache_write_tokens":0,"cache_write_1h_tokens":0,"cache_read_tokens":30,"output_tokens":5,"output_reasoning_tokens":0,"input_audio_tokens":0,"cache_audio_read_tokens":0,"output_audio_tokens":0,"audio_seconds":0.0,"details":{},"cost":null},"model_name":"smollm2","model_id":null,"timestamp":"2026-12-30T11:12:42.824616Z","request_timestamp":"2026-12-30T11:12:42.775320Z","duration":"PT0.082845S","kind":"response","provider_name":"openai-compatible","provider_url":"http://127.0.0.1:41185/v1/","pricing_provider":null,"canonical_system":null,"provider_details":{"finish_reason":"tool_calls","timestamp":"2026-09-21T14:13:20Z"},"provider_response_id":"chatcmpl-3","finish_reason":"tool_call","run_id":null,"conversation_id":null,"metadata":null,"workspace_ref":null,"history_digest":null,"failed_attempts":null,"state":"complete"},"kind":"reply"}');
CREATE TABLE evals (
	id TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	shelf TEXT NOT NULL, 
	model TEXT NOT NULL, 
	cases_file TEXT NOT NULL, 
	cases INTEGER NOT NULL, 
	tool_accuracy DOUBLE NOT NULL, 
	call_accuracy DOUBLE NOT NULL, 
	report JSON NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "evals" VALUES('eval_660815fb',1.79862916309120225905e+09,'desk','openai-compatible:smollm2','cases.jsonl',1,1.0,1.0,'{"format":1,"shelf":"desk","label":"shelf.toml","shelf_digest":"4f53cda18c2b","model":"openai-compatible:smollm2","settings":{"provider":"openai-compatible","model":"smollm2","temperature":null,"max_output_tokens":null,"role":null,"instructions":"","max_rounds":5,"repeats":1},"cost":null,"cases":1,"tool_accuracy":1.0,"call_accuracy":1.0,"accuracy":1.0,"intervals":{"tool_accuracy":[0.2065493143772375,1.0],"call_accuracy":[0.2065493143772375,1.0],"accuracy":[0.2065493143772375,1.0]},"tasks":0,"written_by":{},"failures":{},"confusion":[{"expected":"find","called":"find","count":1}],"rounds":1.0,"tokens":{"input":70,"cached":30,"cache_write":0,"output":5},"cut_short":0,"results":[{"id":"cases.jsonl:1","repeat":0,"prompt":"Find it","expected":["find"],"calls":[{"tool":"find","arguments":{}}],"answer":"","ok":true,"tool_ok":true,"failure":null,"reason":null}],"unscored":[],"cases_file":"cases.jsonl"}');
CREATE TABLE logins (
	"key" TEXT NOT NULL, 
	value TEXT NOT NULL, 
	expires_at DOUBLE, 
	PRIMARY KEY ("key")
);
INSERT INTO "logins" VALUES('login','{}',NULL);
CREATE TABLE once_keys (
	"key" TEXT NOT NULL, 
	shelf TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	fingerprint TEXT NOT NULL, 
	arguments JSON, 
	call_id TEXT NOT NULL, 
	started_at DOUBLE NOT NULL, 
	alive_until DOUBLE NOT NULL, 
	lifetime DOUBLE, 
	done_at DOUBLE, 
	result TEXT, 
	settled_by TEXT, caller TEXT, step_of TEXT, 
	PRIMARY KEY ("key")
);
INSERT INTO "once_keys" VALUES('a754bfee46cd581cd2bd64e433458a742d2bf5693fd352ee7e6882943f2154a1','desk','pay','66d6f3a57ae4e079efe1521d073ed15b1e2bc3f454ea4657fc24119f099884ae','{"order":"済み"}','call_4d80675a0054f37d',1798000000.0,1798000005.0,86400.0,1798000000.0,'[[{"type": "text", "text": "{\"paid\":\"\u6e08\u307f\"}"}], {"paid": "\u6e08\u307f"}, {}, false]',NULL,'hanako',NULL);
INSERT INTO "once_keys" VALUES('f2c2f99ad3c6f59277dabf95ab36a7cc845f8c12ec7cf360f94769cd8d86d31f','desk','pay','af12af93793292e24518ed71d50ce9ed60f132168fd666d80c8d66e0e2e02386','{"order":"crash"}','call_4d800fcc9f27d045',1798000000.0,0.0,86400.0,NULL,NULL,NULL,'hanako',NULL);
CREATE TABLE quotas (
	account TEXT NOT NULL, 
	spent_until DOUBLE NOT NULL, 
	PRIMARY KEY (account)
);
INSERT INTO "quotas" VALUES('account',1798003600.0);
CREATE TABLE rates (
	call_id TEXT NOT NULL, 
	shelf TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	PRIMARY KEY (call_id)
);
INSERT INTO "rates" VALUES('call_4d80675a0054f37d','desk','pay',1798000000.0);
INSERT INTO "rates" VALUES('call_4d800fcc9f27d045','desk','pay',1798000000.0);
CREATE TABLE result_chunks (
	result_id TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	data BLOB NOT NULL, 
	PRIMARY KEY (result_id, number)
);
INSERT INTO "result_chunks" VALUES('b0d14d881ec9',0,X'3020E8A18CE79BAE0A3120E8A18CE79BAE0A3220E8A18CE79BAE0A3320E8A18CE79BAE0A3420E8A18CE79BAE0A3520E8A18CE79BAE0A3620E8A18CE79BAE0A3720E8A18CE79BAE0A3820E8A18CE79BAE0A3920E8A18CE79BAE0A313020E8A18CE79BAE0A313120E8A18CE79BAE0A313220E8A18CE79BAE0A313320E8A18CE79BAE0A313420E8A18CE79BAE0A313520E8A18CE79BAE0A313620E8A18CE79BAE0A313720E8A18CE79BAE0A313820E8A18CE79BAE0A313920E8A18CE79BAE0A323020E8A18CE79BAE0A323120E8A18CE79BAE0A323220E8A18CE79BAE0A323320E8A18CE79BAE0A323420E8A18CE79BAE0A323520E8A18CE79BAE0A323620E8A18CE79BAE0A323720E8A18CE79BAE0A323820E8A18CE79BAE0A323920E8A18CE79BAE0A333020E8A18CE79BAE0A333120E8A18CE79BAE0A333220E8A18CE79BAE0A333320E8A18CE79BAE0A333420E8A18CE79BAE0A333520E8A18CE79BAE0A333620E8A18CE79BAE0A333720E8A18CE79BAE0A333820E8A18CE79BAE0A333920E8A18CE79BAE0A343020E8A18CE79BAE0A343120E8A18CE79BAE0A343220E8A18CE79BAE0A343320E8A18CE79BAE0A343420E8A18CE79BAE0A343520E8A18CE79BAE0A343620E8A18CE79BAE0A343720E8A18CE79BAE0A343820E8A18CE79BAE0A343920E8A18CE79BAE0A353020E8A18CE79BAE0A353120E8A18CE79BAE0A353220E8A18CE79BAE0A353320E8A18CE79BAE0A353420E8A18CE79BAE0A353520E8A18CE79BAE0A353620E8A18CE79BAE0A353720E8A18CE79BAE0A353820E8A18CE79BAE0A353920E8A18CE79BAE0A363020E8A18CE79BAE0A363120E8A18CE79BAE0A363220E8A18CE79BAE0A363320E8A18CE79BAE0A363420E8A18CE79BAE0A363520E8A18CE79BAE0A363620E8A18CE79BAE0A363720E8A18CE79BAE0A363820E8A18CE79BAE0A363920E8A18CE79BAE0A373020E8A18CE79BAE0A373120E8A18CE79BAE0A373220E8A18CE79BAE0A373320E8A18CE79BAE0A373420E8A18CE79BAE0A373520E8A18CE79BAE0A373620E8A18CE79BAE0A373720E8A18CE79BAE0A373820E8A18CE79BAE0A373920E8A18CE79BAE0A383020E8A18CE79BAE0A383120E8A18CE79BAE0A383220E8A18CE79BAE0A383320E8A18CE79BAE0A383420E8A18CE79BAE0A383520E8A18CE79BAE0A383620E8A18CE79BAE0A383720E8A18CE79BAE0A383820E8A18CE79BAE0A383920E8A18CE79BAE0A393020E8A18CE79BAE0A393120E8A18CE79BAE0A393220E8A18CE79BAE0A393320E8A18CE79BAE0A393420E8A18CE79BAE0A393520E8A18CE79BAE0A393620E8A18CE79BAE0A393720E8A18CE79BAE0A393820E8A18CE79BAE0A393920E8A18CE79BAE0A');
CREATE TABLE runs (
	id TEXT NOT NULL, 
	shelf TEXT NOT NULL, 
	agent TEXT, 
	caller TEXT NOT NULL, 
	settings JSON NOT NULL, 
	unattended BOOLEAN NOT NULL, 
	started_at DOUBLE NOT NULL, 
	updated_at DOUBLE NOT NULL, 
	stopped TEXT, 
	approval_id TEXT, 
	error TEXT, 
	history JSON NOT NULL, 
	unmasked JSON, 
	driver TEXT, 
	driven_until DOUBLE, claims JSON DEFAULT '{}' NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "runs" VALUES('run_c5cf9523f10a6f4a','desk',NULL,'root','{"models":["smollm2 (openai-compatible)"]}',0,1.79862915440113759046e+09,1798000000.0,'done',NULL,NULL,'[{"text":"探して","cut":null,"kind":"prompt"},{"text":"","calls":[{"name":"find","arguments":"{}"}],"usage":{"input":70,"cached":30,"cache_write":0,"output":5},"model":"smollm2 (openai-compatible)","notes":[],"preface":"","cut_short":false,"native":{"parts":[{"tool_name":"find","args":"{}","tool_call_id":"functions.find:0","tool_kind":null,"ui_visibility":null,"id":null,"provider_name":null,"provider_details":null,"part_kind":"tool-call"}],"usage":{"input_tokens":100,"cache_write_tokens":0,"cache_write_1h_tokens":0,"cache_read_tokens":30,"output_tokens":5,"output_reasoning_tokens":0,"input_audio_tokens":0,"cache_audio_read_tokens":0,"output_audio_tokens":0,"audio_seconds":0.0,"details":{},"cost":null},"model_name":"smollm2","model_id":null,"timestamp":"2026-12-30T11:12:34.479022Z","request_timestamp":"2026-12-30T11:12:34.453125Z","duration":"PT0.042307S","kind":"response","provider_name":"openai-compatible","provider_url":"http://127.0.0.1:41185/v1/","pricing_provider":null,"canonical_system":null,"provider_details":{"finish_reason":"tool_calls","timestamp":"2026-09-21T14:13:20Z"},"provider_response_id":"chatcmpl-1","finish_reason":"tool_call","run_id":null,"conversation_id":null,"metadata":null,"workspace_ref":null,"history_digest":null,"failed_attempts":null,"state":"complete"},"kind":"reply"},{"position":0,"text":"{\"id\":\"id~078062329\"}","error":null,"images":[],"kind":"outcome"},{"text":"見つかりました。","calls":[],"usage":{"input":70,"cached":30,"cache_write":0,"output":5},"model":"smollm2 (openai-compatible)","notes":[],"preface":"","cut_short":false,"native":{"parts":[{"content":"見つかりました。","id":null,"provider_name":null,"provider_details":null,"citations":null,"part_kind":"text"}],"usage":{"input_tokens":100,"cache_write_tokens":0,"cache_write_1h_tokens":0,"cache_read_tokens":30,"output_tokens":5,"output_reasoning_tokens":0,"input_audio_tokens":0,"cache_audio_read_tokens":0,"output_audio_tokens":0,"audio_seconds":0.0,"details":{},"cost":null},"model_name":"smollm2","model_id":null,"timestamp":"2026-12-30T11:12:34.733030Z","request_timestamp":"2026-12-30T11:12:34.708946Z","duration":"PT0.02461S","kind":"response","provider_name":"openai-compatible","provider_url":"http://127.0.0.1:41185/v1/","pricing_provider":null,"canonical_system":null,"provider_details":{"finish_reason":"stop","timestamp":"2026-09-21T14:13:20Z"},"provider_response_id":"chatcmpl-2","finish_reason":"stop","run_id":null,"conversation_id":null,"metadata":null,"workspace_ref":null,"history_digest":null,"failed_attempts":null,"state":"complete"},"kind":"reply"}]',NULL,NULL,NULL,'{}');
CREATE TABLE short_ids (
	shelf TEXT NOT NULL, 
	short TEXT NOT NULL, 
	original TEXT NOT NULL, 
	PRIMARY KEY (shelf, short)
);
INSERT INTO "short_ids" VALUES('["desk", "root"]','id~078062329','0b9f3c1e-7a52-4d08-9c64-2f1e8d5a7b30');
INSERT INTO "short_ids" VALUES('["desk", "hanako"]','id~078062329','0b9f3c1e-7a52-4d08-9c64-2f1e8d5a7b30');
CREATE TABLE snapshots (
	shelf TEXT NOT NULL, 
	server TEXT NOT NULL, 
	launch TEXT NOT NULL, 
	snapshot JSON NOT NULL, 
	PRIMARY KEY (shelf, server)
);
INSERT INTO "snapshots" VALUES('desk','server','launch','{"instructions":"Ask.","capabilities":{},"tools":[{"name":"find","description":"Find it.","inputSchema":{"type":"object"}}],"prompts":[]}');
CREATE TABLE tokens (
	id TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	shelf TEXT NOT NULL, 
	name TEXT NOT NULL, 
	role TEXT, 
	console BOOLEAN NOT NULL, 
	created_at DOUBLE NOT NULL, 
	revoked_at DOUBLE, claims JSON DEFAULT '{}' NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (digest)
);
INSERT INTO "tokens" VALUES('tok_5f9b66fc9434','9b8d2301aa9f280318745748d4a34c88d0496ccfbbe1d91d1bbdc8ac3e6125bc','desk','bot','reader',0,1798000000.0,NULL,'{}');
CREATE INDEX calls_by_shelf ON calls (shelf, at);
CREATE INDEX approvals_by_call ON approvals (fingerprint);
CREATE INDEX approvals_by_shelf ON approvals (shelf, requested_at);
CREATE INDEX once_keys_by_call ON once_keys (call_id);
CREATE INDEX rates_by_tool ON rates (shelf, tool, at);
CREATE INDEX cut_results_by_age ON cut_results (expires_at, size);
CREATE INDEX runs_by_shelf ON runs (shelf, started_at);
CREATE INDEX runs_by_state ON runs (shelf, stopped);
CREATE INDEX evals_by_shelf ON evals (shelf, at);
CREATE INDEX eval_replies_by_age ON eval_replies (at);
CREATE INDEX calls_by_tool ON calls (shelf, tool, at);
CREATE INDEX calls_by_run ON calls (shelf, run_id, at) WHERE run_id IS NOT NULL;
CREATE INDEX calls_by_parent ON calls (shelf, parent_id, at) WHERE parent_id IS NOT NULL;
CREATE INDEX calls_by_approval ON calls (shelf, approval_id, at) WHERE approval_id IS NOT NULL;
CREATE INDEX once_keys_by_action ON once_keys (step_of);
CREATE INDEX approvals_standing ON approvals (binding) WHERE scope IS NOT NULL;
CREATE INDEX approvals_by_session ON approvals (session) WHERE session IS NOT NULL;
CREATE INDEX calls_cut_off ON calls (shelf, at) WHERE settled IS NULL AND (ok IS NULL OR error IN ('OUTCOME_UNKNOWN', 'CANCELLED'));
CREATE INDEX calls_by_first ON calls (shelf, first_id, at) WHERE first_id IS NOT NULL;
CREATE INDEX once_keys_open ON once_keys (shelf) WHERE done_at IS NULL;
COMMIT;
