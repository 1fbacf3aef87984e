<?xml version="1.0" encoding="UTF-8"?>
<template>
  <description>Every entry of any list of notices or news, with its text and attachments</description>

  <page name="list">
    <revisit max="1d"/>
    <follow page="article" from="rows" stop="known">
      <field name="title"/>
      <field name="date" type="date"/>
      <field name="seed" from="seed"/>
      <field name="seed_name" from="seed_name"/>
    </follow>
    <follow page="list" from="next" stop="known"/>
  </page>

  <page name="article">
    <continue from="next-part"/>
    <record name="articles">
      <field name="title" from="title"/>
      <field name="author" from="author"/>
      <field name="date" from="date" type="date"/>
      <field name="text" from="main" continued="true"/>
      <field name="attachments" from="attachments" type="file" many="true"/>
      <field name="attachment_names" from="attachments" many="true"/>
      <field name="seed" from="seed"/>
      <field name="seed_name" from="seed_name"/>
    </record>
  </page>

  <example page="list" url="https://notices.example/list/index.html" file="samples/notices/list.html">
    <expect follow="article" count="2">/art/1.html</expect>
    <expect follow="list">index_2.html</expect>
  </example>
  <example page="article" url="https://notices.example/art/1.html" file="samples/notices/1.html">
    <expect field="title">关于开展安全检查的通知</expect>
    <expect field="attachments">https://notices.example/files/checklist.csv</expect>
  </example>
</template>
