<template>
  <page name="index" url="index\.html">
    <follow page="content" css="a.go"/>
  </page>
  <page name="content">
    <record name="rows">
      <field name="title" css="h1"/>
      <field name="number" css=".number"/>
      <field name="office" css=".office"/>
      <field name="author" css=".author"/>
      <field name="category" css=".category"/>
      <field name="published" css=".published" type="date"/>
      <field name="views" css=".views" type="int"/>
      <field name="price" css=".price" type="decimal"/>
      <field name="phone" css=".phone"/>
      <field name="summary" css=".summary"/>
    </record>
  </page>
</template>
