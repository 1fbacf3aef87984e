<?xml version="1.0" encoding="UTF-8"?>
<template encoding="gbk" locale="zh-CN">
  <description>Notices with their attachments, from the example site in examples/notices</description>
  <seed>../examples/notices/index.html</seed>

  <page name="list" url="/list/">
    <follow page="list" css="a.next"/>
    <follow page="notice" css="ul.news li">
      <field name="published" css="span" type="date"/>
    </follow>
  </page>

  <page name="home" url="/(index\.html)?$">
    <follow page="list" css=".nav a"/>
  </page>

  <page name="notice">
    <continue css="a.next-page"/>
    <record name="notices">
      <field name="title" css="h1" required="true"/>
      <field name="number" regex="文号：([^&lt;]+)"/>
      <field name="views" css=".views" regex="\d+" type="int" volatile="true"/>
      <field name="body" css="#content" continued="true"/>
      <field name="attachments" css=".files a" type="file" many="true"/>
    </record>
  </page>

  <example page="list" url="https://notices.example/list/index.html" file="samples/notices/list.html">
    <expect follow="notice" count="2">/art/1.html</expect>
    <expect follow="list">index_2.html</expect>
  </example>
  <example page="notice" url="https://notices.example/art/1.html" file="samples/notices/1.html">
    <expect field="title">关于开展安全检查的通知</expect>
    <expect field="number">示政发〔2026〕12号</expect>
    <expect field="views">1280</expect>
    <expect field="attachments">https://notices.example/files/checklist.csv</expect>
  </example>
</template>
